# The service and its socket. systemd holds the port, so clients wait while the server is replaced.
# shellcheck shell=sh disable=SC2154

socket=hardtack-$name.socket
service=hardtack-$name.service

# Units here outrank those in $units, and vanish at boot. A release runs from here until it is
# healthy, so a host that loses power before then comes back with the old one.
staged=/run/systemd/system.control
[ "$scope" = system ] || staged=${XDG_RUNTIME_DIR:-/run/user/$(id -u)}/systemd/user.control

# is_healthy ID ADDRESS PORT
is_healthy() {
  timeout "$health_timeout" "$root/releases/$1/$program" health --host "$2" --port "$3" >/dev/null 2>&1
}

# wait_for COMMAND...
wait_for() {
  deadline=$(($(date +%s) + health_timeout))
  until "$@"; do
    [ "$(date +%s)" -lt "$deadline" ] || return
    pause
  done
}

has_started_or_ended() {
  trial_port=$(sed -n 's/^listening on .*:\([0-9]*\)$/\1/p' "$trial_log")
  [ "$trial_port" ] || ! kill -0 "$trial" 2>/dev/null
}

# try_release ID TOKEN_FILE: starts a server on a spare port of loopback, beside the one that serves.
try_release() {
  candidate=$1 candidate_token=$2 trial_log=$root/trial.log
  eval "set -- $server_flags"
  [ -z "$weights" ] || set -- "$@" --weights "$root/releases/$candidate/$weights"
  [ -z "$has_token" ] || set -- "$@" --token-file "$candidate_token"
  : >"$trial_log"
  "$root/releases/$candidate/$program" --host 127.0.0.1 --port 0 "$@" >>"$trial_log" 2>&1 &
  trial=$!
  wait_for has_started_or_ended && [ "$trial_port" ] &&
    is_healthy "$candidate" 127.0.0.1 "$trial_port"
  trial_status=$?
  kill -9 "$trial" 2>/dev/null
  wait "$trial" 2>/dev/null
  grep -v -e '^listening on ' -e '^hint: ' "$trial_log" | tail -n 3 | sed 's/^error: //' | grep . ||
    echo "it did not become ready"
  rm -f "$trial_log"
  return "$trial_status"
}

has_unit() { cmp -s "$root/releases/$1/$2" "$units/$2"; }

has_any_unit() { [ -e "$units/$socket" ] || [ -e "$units/$service" ] || [ -e "$staged/$socket" ]; }

is_enabled() { control is-enabled --quiet "$socket" && control is-enabled --quiet "$service"; }

# copy_units ID FOLDER
copy_units() {
  mkdir -p "$2" || return
  for unit in "$socket" "$service"; do
    write_file "$2/$unit" "$(cat "$root/releases/$1/$unit")" || return
  done
}

unstage_units() { rm -f "$staged/$service" "$staged/$socket" && control daemon-reload; }

enable_units() { control enable --quiet "$socket" "$service"; }

remove_units() {
  has_any_unit || return 0
  control stop "$socket" "$service" 2>/dev/null
  if control is-active --quiet "$service"; then echo "$service does not stop"; return 1; fi
  control disable --quiet "$socket" "$service" 2>/dev/null
  control reset-failed "$socket" "$service" 2>/dev/null
  rm -f "$units/$socket" "$units/$service" "$root/listening" && unstage_units
}

# $root/listening is the unit that the open socket was made from. A port stays open while that holds.
open_socket() {
  if cmp -s "$staged/$socket" "$root/listening" && control is-active --quiet "$socket"; then return; fi
  rm -f "$root/listening" && control stop "$socket" "$service" && control start "$socket" &&
    cp "$staged/$socket" "$root/listening"
}

# Makes systemd run a release, from any state. If it fails, it prints why.
activate() {
  read_settings "$1"
  if [ -z "$address" ]; then remove_units; return; fi
  has_unit "$1" "$socket" || rm -f "$root/listening"
  copy_units "$1" "$staged" && control daemon-reload || return
  control reset-failed "$socket" "$service" 2>/dev/null
  if ! open_socket >/dev/null 2>&1; then
    echo "systemd cannot listen on port $port of $address, which may be in use"
  elif ! control restart "$service" >/dev/null 2>&1; then
    echo "the service did not start"
  elif ! wait_for is_healthy "$1" "$health_address" "$port"; then
    echo "the service did not answer on port $port of $health_address within $health_timeout s"
  else
    copy_units "$1" "$units" && unstage_units && enable_units
    return
  fi
  return 1
}

# Prints how the host has drifted from its current release, if it has.
drift() {
  if [ "$is_mended" ]; then
    echo "its files were damaged"
  elif [ -e "$root/unsettled" ] || ! points_at "$1"; then
    echo "a switch was cut short"
  elif [ -z "$address" ]; then
    return
  elif ! has_unit "$1" "$socket" || ! has_unit "$1" "$service"; then
    echo "its units were altered"
  elif ! control is-active --quiet "$socket" || ! control is-active --quiet "$service"; then
    echo "it was stopped"
  elif ! is_healthy "$1" "$health_address" "$port"; then
    echo "it did not answer"
  fi
}
