# Finds where a deployment goes, and what is there already. It changes nothing.
# shellcheck shell=sh disable=SC2154

system_root=/opt/hardtack/$name
user_root=${XDG_DATA_HOME:-$HOME/.local/share}/hardtack/$name

is_root() { [ "$(id -u)" = 0 ]; }

has_privilege() { is_root || sudo -n true 2>/dev/null; }

# A deployment stays where it is. A new one is the system's, if that is allowed.
choose_scope() {
  if [ -d "$system_root" ] && [ -d "$user_root" ]; then
    fail "$name is deployed both for the system and for the user" "choose with --system or --user"
  elif [ -d "$user_root" ]; then
    scope=user
  elif [ -d "$system_root" ] || has_privilege; then
    scope=system
  else
    scope=user
  fi
}

survey() {
  eval "$probe" | while IFS= read -r fact; do tell probe "$fact"; done
  [ "$scope" ] || choose_scope
  if [ "$scope" = system ]; then
    has_privilege || fail "$system_root takes root, or sudo without a password" \
      "log in as a user who has that, or give --user"
    is_root || tell sudo yes
    root=$system_root units=/etc/systemd/system
  else
    root=$user_root units=${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user
  fi
  uploads=${XDG_CACHE_HOME:-$HOME/.cache}/hardtack/uploads/$name
  for folder in "$root" "$units" "$uploads"; do
    if [ "${folder#/}" = "$folder" ] || [ "$(line "$folder" | wc -l)" -ne 1 ]; then
      fail "$folder is not an absolute path of one line" "check HOME and XDG_* on the host"
    fi
  done
  tell scope "$scope"
  tell root "$root"
  tell units "$units"
  tell uploads "$uploads"
  [ ! -d "$uploads" ] || tell has_uploads yes
  if has_manager; then tell systemd "$(systemctl --version | awk 'NR == 1 { print $2 + 0 }')"; fi

  read_record
  tell current "$current"
  # A release that is damaged is still to be mended or removed.
  (read_settings "$current" && tell address "$address" && tell has_token "$has_token") 2>/dev/null
  (read_settings "$previous" && [ "$address" ] && [ -z "$has_token" ] &&
    tell previous_is_open yes) 2>/dev/null
  for hash in $hashes; do
    if has_hash "$root/files/$hash" "$hash" && [ -x "$root/files/$hash" ]; then
      tell "$hash" "$root/files/$hash"
    elif has_hash "$uploads/$hash" "$hash"; then
      tell "$hash" "$uploads/$hash"
    fi
  done
}
