# Files arrive in a folder of the user who logs in, and are verified there. So nothing that fails
# on the way comes near the deployment, and no copying needs privileges.
# shellcheck shell=sh disable=SC2154

open_uploads() {
  umask 077
  output=$(mkdir -p "$uploads" 2>&1) || fail "$output" "set XDG_CACHE_HOME on the host"
}

# A file gets the name of its hash only when it has that hash.
receive() {
  if has_hash "$part" "$hash" && chmod 700 "$part" && mv -f "$part" "$uploads/$hash"; then return; fi
  rm -f "$part"
  # Another deployment of the same file may have finished, and tidied up.
  has_hash "$root/files/$hash" "$hash" ||
    fail "$file arrived damaged" "check that the host's disk has room, and run this again"
}

# Other files may be those of a deployment that is under way, so they get a day.
tidy_uploads() {
  for hash in $hashes; do rm -f "$uploads/$hash"*; done
  find "$uploads" -type f -mtime +0 -exec rm -f {} +
  rmdir "$uploads" "${uploads%/*}"
  return 0
}

remove_uploads() {
  change uploads "delete $uploads" rm -rf "$uploads"
  [ "$dry_run" ] || rmdir "${uploads%/*}"
  return 0
}
