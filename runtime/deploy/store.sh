# Files and releases. files/HASH holds each large file once. releases/ID has hard links to those,
# the units, the settings that these scripts read, and the hashes of them all.
# shellcheck shell=sh disable=SC2034,SC2154

# Sets program, address and the other variables of a release. Only a server has an address.
read_settings() {
  program='' address='' port='' health_address='' has_token='' weights='' server_flags=''
  # shellcheck disable=SC1090
  [ ! -f "$root/releases/$1/settings" ] || . "$root/releases/$1/settings"
}

is_intact() { (cd "$root/releases/$1" && sha256sum -c SHA256SUMS) >/dev/null 2>&1; }

# The copy is what is checked, since the upload belongs to a user with fewer rights.
store_file() {
  stored=$root/files/$1
  if has_hash "$stored" "$1"; then chmod 755 "$stored"; return; fi
  mkdir -p "$root/files" && rm -f "$stored.part" && cat "$uploads/$1" >"$stored.part" || return
  has_hash "$stored.part" "$1" || { echo "the upload has changed"; return 1; }
  chmod 755 "$stored.part" && commit_file "$stored"
}

# link_file HASH NAME
link_file() {
  # shellcheck disable=SC3013
  [ ! "$root/files/$1" -ef "$folder/$2" ] || return 0
  rm -f "$folder/$2.part" && ln "$root/files/$1" "$folder/$2.part" && commit_file "$folder/$2"
}

# Calls COMMAND HASH NAME for each large file, and stops at the first that fails.
each_file() {
  for entry in $files; do "$1" "${entry%%:*}" "${entry#*:}" || return; done
}

# Calls COMMAND FILE TEXT likewise.
each_text() {
  if [ "$is_service" ]; then
    "$1" "$folder/$socket" "$socket_text" && "$1" "$folder/$service" "$service_text" || return
  fi
  "$1" "$folder/settings" "$settings_text" && "$1" "$folder/SHA256SUMS" "$sums_text"
}

is_stored() {
  has_hash "$root/files/$1" "$1" && [ -x "$root/files/$1" ] && [ -x "$folder/$2" ] || return
  # shellcheck disable=SC3013
  [ "$root/files/$1" -ef "$folder/$2" ]
}

assemble_release() {
  # What runs may be the damaged file, so it must be started again, even if this job is cut short.
  if [ "$release" = "$current" ]; then touch "$root/unsettled" || return; fi
  mkdir -p "$folder" && each_file store_file && each_file link_file && each_text write_file
}

store_release() {
  folder=$root/releases/$release
  if each_file is_stored && each_text holds; then
    step release unchanged "$release is in place, and its hashes agree"
  elif [ "$release" = "$current" ]; then
    is_mended=yes
    change release "mend $release, which is damaged" assemble_release
  else
    change release "put $release in $root" assemble_release
  fi
}

# Prints what the releases that are named do not need.
unneeded() {
  for path in "$root"/releases/*; do
    case " $* " in *" ${path##*/} "*) ;; *) [ ! -e "$path" ] || echo "releases/${path##*/}" ;; esac
  done
  kept=$(for id; do cat "$root/releases/$id/SHA256SUMS" "$root/releases/$id/settings"; done 2>/dev/null)
  for path in "$root"/files/*; do
    case $kept in *"${path##*/}"*) ;; *) [ ! -e "$path" ] || echo "files/${path##*/}" ;; esac
  done
  case $kept in *"has_token='yes'"*) ;; *) [ ! -e "$root/token" ] || echo token ;; esac
  [ ! -e "$root/token.new" ] || echo token.new
}

delete_unneeded() { unneeded "$@" | while read -r path; do rm -rf "${root:?}/$path"; done; }

# prune ID...
prune() {
  old=$(unneeded "$@" | sed -n 's|^releases/||p' | tr '\n' ' ')
  if [ "$old" ]; then
    change prune "delete the old release ${old% }" delete_unneeded "$@"
  else
    [ "$dry_run" ] || delete_unneeded "$@"
    step prune unchanged "there is no old release to delete"
  fi
}

# A link is renamed over the old one. `mv` would follow that one if it were named.
point_at() {
  rm -rf "$root/link" && mkdir "$root/link" && ln -s "releases/$1" "$root/link/current" &&
    mv -f "$root/link/current" "$root/" && rmdir "$root/link"
}

points_at() { [ "$(readlink "$root/current")" = "releases/$1" ]; }
