# What all the scripts on a host share. They need a POSIX shell and BusyBox's tools.
#
# hardtack sends variables, some of these files and one call (see src/deploy/scripts.h). A script
# answers in lines of fields between tabs, of which the first says what the line is.
# shellcheck shell=sh disable=SC2034,SC2154

tell() { printf '%s\t%s\n' "$1" "$2"; }

# step NAME OUTCOME DETAIL
step() { printf 'step\t%s\t%s\t%s\n' "$1" "$2" "$3"; }

# fail MESSAGE HINT
fail() {
  tell error "$(printf %s "$1" | tr '\n\t' '  ')"
  tell hint "$2"
  exit 1
}

# change NAME DETAIL COMMAND...: does one step, unless this is a dry run.
change() {
  change_name=$1 change_detail=$2
  shift 2
  if [ "$dry_run" ]; then
    step "$change_name" planned "$change_detail"
  elif change_output=$("$@" 2>&1); then
    step "$change_name" changed "$change_detail"
  else
    fail "the step '$change_name' failed: $change_output" "check that the host's disk has room"
  fi
}

# Prints a line. Unlike printf, which need not be built in, it puts no secret on a command line.
line() {
  cat <<END
$1
END
}

# holds FILE TEXT
holds() { line "$2" | cmp -s - "$1"; }

# has_hash FILE HASH
has_hash() { [ -f "$1" ] && [ "$(sha256sum <"$1" | cut -c 1-64)" = "$2" ]; }

# Gives FILE.part the place of FILE, in one step that a loss of power does not tear.
commit_file() {
  sync "$1.part" 2>/dev/null
  mv -f "$1.part" "$1"
}

# write_file FILE TEXT
write_file() { rm -f "$1.part" && line "$2" >"$1.part" && commit_file "$1"; }

pause() { sleep 0.1 2>/dev/null || sleep 1; }

# systemctl, for the deployment's scope.
control() { systemctl "--$scope" "$@"; }

has_manager() { control show-environment >/dev/null 2>&1; }

# The record names the releases that are kept. Writing it is what commits a switch.
record_format=1

record_field() { sed -n "s/^$1=\([0-9a-f]*\)\$/\1/p" "$root/record"; }

read_record() {
  current='' previous='' withdrawn=''
  [ -e "$root/record" ] || return 0
  format=$(record_field format)
  if [ -z "$format" ]; then
    [ "$action" = remove ] || fail "$root/record is damaged" "use --remove, and deploy again"
  elif [ "$format" != "$record_format" ]; then
    fail "$root/record has format $format, and this hardtack knows only $record_format" \
      "use the hardtack that deployed it"
  fi
  current=$(record_field current)
  previous=$(record_field previous)
  withdrawn=$(record_field withdrawn)
}

# write_record CURRENT PREVIOUS WITHDRAWN
write_record() {
  write_file "$root/record" "format=$record_format
current=$1
previous=$2
withdrawn=$3" && read_record
}
