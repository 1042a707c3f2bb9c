# shellcheck shell=sh disable=SC2034,SC2154

default_host=127.0.0.1
default_port=8000

fail() { # STATUS MESSAGE HINT
  printf 'error: %s\nhint: %s\n' "$2" "$3" >&2
  exit "$1"
}

refuse() { fail 2 "$1" "${2:-$script --help lists the commands and their options}"; }

# How each kind's `usage` ends.
describe_data_options() { # COMMANDS
  cat <<END
for the executable, with $1:
  -i INPUT -o OUTPUT         an .npz or a .npy in, an .npz out; the host can read both
END
}

describe_server_options() { # COMMANDS
  cat <<END
for the server, with $1:
  --host ADDRESS             default: $default_host
  --port N                   default: $default_port
  --token-file FILE          ask for this bearer token
END
}

need_tool() { # TOOL PRODUCT
  command -v "$1" >/dev/null || fail 3 "$1 is not on PATH" "run this where $2 is installed"
}

need_value() { # OPTION VALUE
  [ -n "$2" ] || refuse "$action needs $1"
}

need_file() { # OPTION PATH
  need_value "$1" "$2"
  { [ -f "$2" ] && [ -r "$2" ]; } || refuse "cannot read $2" "check the path given to $1"
}

# For what a tool splits into words, or puts in a file as it is.
need_plain() { # TEXT HINT
  case $1 in
    *[!A-Za-z0-9_./:~-]*) refuse "'$1' has more than letters, digits and _ . / : ~ -" "$2" ;;
  esac
}

need_new_folder() {
  need_value -o "$output"
  { [ ! -e "$output" ] && [ -d "$(dirname "$output")" ]; } ||
    refuse "cannot make $output" "give -o a folder that does not exist, in one that does"
}

need_output() {
  need_value -o "$output"
  { [ -d "${output%/*}/" ] && [ ! -d "$output" ]; } ||
    refuse "cannot write $output" "give -o a file in a folder that exists"
}

# What the program needs to run.
need_data() {
  [ "$role" = executable ] || return 0
  need_file -i "$input"
  need_output
  case $output in
    *.npz) ;;
    *) refuse "cannot write $output" "end its name in .npz" ;;
  esac
}

# Tools run in other folders, and none may take a path for an option.
set_path() { # VARIABLE PATH
  case $2 in
    /*) eval "$1=\$2" ;;
    *) eval "$1=\$PWD/\$2" ;;
  esac
}

# They may be signed, and a mistake would then show only on the SGX host.
check_addresses() {
  case $host in
    localhost) ;;
    *[!0-9A-Fa-f.:]*) refuse "--host takes an IP address, not '$host'" ;;
  esac
  case $port in *[!0-9]* | ??????*) false ;; *) [ "$port" -le 65535 ] ;; esac ||
    refuse "--port takes a number up to 65535, not '$port'"
  case $key_server in
    '') ;;
    *[!0-9A-Za-z._:\;-]* | *[!0-9]) false ;;
    *) [ "${key_server#?*:}" != "$key_server" ] ;;
  esac || refuse "--key-server takes HOST:PORT, not '$key_server'"
}

# Each kind's `takes` says which of them it has.
read_options() {
  input='' output='' signing_key='' key='' key_server_config='' token_file=''
  session='' folder='' host=$default_host port=$default_port
  key_server='' ca='' launcher=/usr/bin/env plain_data=''
  while [ $# -gt 0 ]; do
    takes "$1" || refuse "for the $role, $action does not take '$1'"
    if [ "$1" = --plain-data ]; then
      plain_data=yes
      shift
      continue
    fi
    [ -n "${2:-}" ] || refuse "$1 needs a value"
    case $1 in
      -i) set_path input "$2" ;;
      -o) set_path output "$2" ;;
      --signing-key) set_path signing_key "$2" ;;
      --key) set_path key "$2" ;;
      --key-server-config) set_path key_server_config "$2" ;;
      --token-file) set_path token_file "$2" ;;
      --ca) set_path ca "$2" ;;
      --launcher) set_path launcher "$2" ;;
      --key-server) key_server=$2 ;;
      --session) session=$2 ;;
      --folder) folder=$2 ;;
      --host) host=$2 ;;
      --port) port=$2 ;;
    esac
    shift 2
  done
  check_addresses
  [ -z "$token_file" ] || need_file --token-file "$token_file"
}

# Keys and plain weights pass through it, so only its owner may look.
make_work_folder() {
  work=$(mktemp -d)
  set_path work "$work"
  trap 'cd /; rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM
}

# The executable reads data/input and writes data/output.npz, in the current folder.
with_data() { # COMMAND...
  mkdir -p data
  cp "$input" data/input
  status=0
  "$@" || status=$?
  rm -f data/input
  [ "$status" -eq 0 ] || exit "$status"
  mv data/output.npz "$output"
}

# Signals are to reach the server, so it takes this script's place unless a folder is to be removed.
serve() { # COMMAND...
  [ -n "$work" ] || exec "$@"
  "$@" &
  server=$!
  trap 'kill "$server"; wait "$server"; exit $?' HUP INT TERM
  wait "$server"
}

main() {
  work=''
  set_path here "$0"
  here=$(cd "${here%/*}/" && pwd)
  action=${1:-}
  case $action in
    simulate | sign | run) shift ;;
    -h | --help) usage && exit ;;
    '') refuse "no command is given" ;;
    *) refuse "there is no command '$action'" ;;
  esac
  read_options "$@"
  # Only the folder that hardtack wrote has the sizes.
  if [ "$action" = run ] && [ -f "$here/sizes.json" ]; then
    refuse "this folder is not signed" "use $script sign, and then the script that it writes"
  elif [ "$action" != run ] && [ ! -f "$here/sizes.json" ]; then
    refuse "this folder is signed already" "use the script that hardtack wrote"
  fi
  "$action"
}
