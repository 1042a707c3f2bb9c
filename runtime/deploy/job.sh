# The three things that change a deployment. Each works out, under the lock, what is left to do.
#
# A switch marks the deployment as unsettled, activates a release, waits for its health, and only
# then writes the record. So if the host itself goes down on the way, the record still names the
# last good release, and the mark tells the next job to start again.
# shellcheck shell=sh disable=SC2034,SC2086,SC2154

is_mended='' has_new_token=''

stage_token() { (umask 077 && rm -f "$root/token.new" && line "$token" >"$root/token.new"); }

# The token is no part of a release, so that a rollback does not bring back one that was replaced.
# token.good is the one that served before an unsettled switch.
swap_token() {
  [ "$has_new_token" ] || return 0
  if [ -e "$root/token" ] && [ ! -e "$root/token.good" ]; then
    ln "$root/token" "$root/token.good" || return
  fi
  mv -f "$root/token.new" "$root/token"
}

restore_token() { [ ! -e "$root/token.good" ] || mv -f "$root/token.good" "$root/token"; }

check_token() {
  [ "$token" ] || return 0
  if holds "$root/token" "$token" && [ "$(stat -c %a "$root/token")" = 600 ]; then
    step token unchanged "$root/token"
  else
    has_new_token=yes
    change token "write $root/token, which only its owner can read" stage_token
  fi
}

settle() { point_at "$current" && rm -f "$root/token.good" "$root/unsettled"; }

delete_contents() {
  for path in "$root"/*; do
    case ${path##*/} in locks | record) ;; *) rm -rf "$path" || return ;; esac
  done
  rm -f "$root/record"
}

# give_up MESSAGE HINT: deletes a release that failed, unless the units may still name it.
give_up() {
  rm -f "$root/token.new"
  if [ -z "$current" ]; then
    remove_units >/dev/null 2>&1 && delete_contents
  elif [ ! -e "$root/unsettled" ]; then
    delete_unneeded $current $previous $withdrawn
  fi
  fail "$@"
}

try_candidate() {
  [ "$address" ] || return 0
  if [ "$dry_run" ]; then step try planned "start $1 on a spare port"; return; fi
  reason=$(try_release "$1" "$root/token${has_new_token:+.new}") ||
    give_up "release $1 does not serve, so nothing was switched: $reason" \
      "check --server-flags, and that the host has the memory"
  step try checked "$1 starts on a spare port, and is ready"
}

# recover ID REASON
recover() {
  hint="see \`journalctl --$scope -u $service\` on the host"
  [ "$current" ] || give_up "release $1 failed, and was removed: $2" "$hint"
  restore_token
  if also=$(activate "$current" 2>&1) && settle; then
    step rollback changed "return to $current"
    give_up "release $1 failed, so the host is back on $current: $2" "$hint"
  fi
  give_up "release $1 failed: $2; and $current did not come back: $also" "$hint"
}

# switch DETAIL CURRENT PREVIOUS WITHDRAWN
switch() {
  if [ "$dry_run" ]; then step switch planned "$1"; return; fi
  reason=$({ touch "$root/unsettled" && swap_token && activate "$2"; } 2>&1) ||
    recover "$2" "$reason"
  write_record "$2" "$3" "$4" || recover "$2" "its record cannot be written"
  settle || fail "cannot finish the switch in $root" "check that the disk has room, and run this again"
  step switch changed "$1"
}

# Puts right whatever has drifted from the current release.
keep_current() {
  reason=$(drift "$current")
  if [ "$has_new_token" ]; then
    try_candidate "$current"
    reason="the token is new"
  fi
  if [ "$reason" ]; then
    switch "activate $current again: $reason" "$current" "$previous" "$withdrawn"
  elif [ "$address" ] && ! is_enabled; then
    change switch "enable $service again" enable_units
  else
    step switch unchanged "$current is the current release"
  fi
}

describe_release() {
  tell release "$1"
  tell program "$program"
  [ "$address" ] || return 0
  tell address "$address"
  tell port "$port"
  tell has_token "$has_token"
  [ "$dry_run" ] || step health checked "$service is ready on port $port"
}

install() {
  store_release
  eval "$settings_text"
  check_token
  if [ "$release" = "$current" ]; then
    keep_current
    prune $current $previous $withdrawn
  else
    try_candidate "$release"
    set -- $release $current
    switch "from ${current:-nothing} to $release" "$release" "$current" ''
    prune "$@"
  fi
  describe_release "$release"
}

# It goes back one release, once: so it can be run again by someone who never saw it end.
rollback() {
  [ "$current" ] || fail "$name is not deployed in $root" "check --as, --system and --user"
  if [ "$withdrawn" ]; then
    step rollback unchanged "$withdrawn was withdrawn already"
    read_settings "$current"
    keep_current
    describe_release "$current"
    return
  fi
  [ "$previous" ] || fail "$name has had no release before $current" "deploy the build that you want"
  is_intact "$previous" || fail "the release before, $previous, is damaged" "deploy its build again"
  step release checked "the hashes of $previous agree"
  set -- "$previous"
  read_settings "$1"
  try_candidate "$1"
  switch "from $current back to $1" "$1" '' "$current"
  describe_release "$1"
}

remove() {
  if has_any_unit; then
    change service "stop and delete $service and its socket" remove_units
  else
    step service unchanged "there is no $service"
  fi
  for path in "$root"/*; do
    if [ -e "$path" ] && [ "${path##*/}" != locks ]; then
      change files "delete $root" delete_contents
      return
    fi
  done
  step files unchanged "there is no $root"
}

run_job() {
  umask 022
  if [ -z "$dry_run" ]; then
    lock
    [ "$scope" = system ] || chmod 700 "$root"
  fi
  read_record
  "$action"
  tell finished yes
}
