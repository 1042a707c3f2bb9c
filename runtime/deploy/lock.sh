# One job at a time changes a deployment. Not every BusyBox has flock, so each contender leaves a
# file that is named after its process, and has the lock if it then sees no other living one.
# shellcheck shell=sh disable=SC2154

lock_patience=600

# A name that no other process has had, or will have. Nothing, if the process has ended.
identity() {
  started=$(sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }')
  [ -z "$started" ] || echo "$1.$started.$(cat /proc/sys/kernel/random/boot_id)"
}

is_only_contender() {
  for entry in "$root"/locks/*; do
    contender=${entry##*/}
    [ "$contender" != "$me" ] || continue
    [ "$(identity "${contender%%.*}")" != "$contender" ] || return 1
    rm -f "$entry"
  done
  [ -e "$root/locks/$me" ]
}

enter_contest() { mkdir -p "$root/locks" && touch "$root/locks/$me"; }

# The folders go too, if nothing is deployed.
unlock() {
  rm -f "$root/locks/$me"
  rmdir "$root/locks" "$root" "${root%/*}" 2>/dev/null
}

lock() {
  me=$(identity $$)
  [ "$me" ] || fail "the host has no /proc" "mount it"
  trap unlock EXIT
  deadline=$(($(date +%s) + lock_patience)) has_waited=''
  while :; do
    # The first try may meet a job that is just removing the folders.
    output=$({ enter_contest || enter_contest; } 2>&1) ||
      fail "cannot write in $root: $output" "check that the host's disk has room"
    if is_only_contender; then break; fi
    rm -f "$root/locks/$me"
    [ "$(date +%s)" -lt "$deadline" ] ||
      fail "another deployment of $name has been busy for $lock_patience s" "run this again later"
    has_waited=yes
    # For a random time, so that two who met do not meet again.
    sleep "0.$(od -An -N1 -tu1 /dev/urandom | tr -d ' ')" 2>/dev/null || sleep $(($$ % 3 + 1))
  done
  [ -z "$has_waited" ] || step lock checked "waited for another deployment"
}
