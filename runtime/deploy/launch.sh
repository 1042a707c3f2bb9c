# Runs the script in $job so that it ends well whatever becomes of the client, the connection or
# the login session: as a transient unit, which writes to a file.
# shellcheck shell=sh disable=SC2154

# Without this, systemd stops a user's services when the user logs out.
keep_lingering() {
  user=$(id -un)
  if [ "$(loginctl show-user "$user" --property=Linger 2>/dev/null)" = Linger=yes ]; then
    step linger unchanged "the services of $user run without a login"
  elif [ "$dry_run" ] || output=$(loginctl --no-ask-password enable-linger "$user" 2>&1); then
    change linger "let the services of $user run without a login" true
  else
    fail "the service would stop as soon as $user logs out: $output" \
      "have root run \`loginctl enable-linger $user\` there"
  fi
}

# The job may hold a token, so it goes in a private folder in memory, which it deletes at once.
launch_unit() {
  if [ "$scope" = system ]; then memory=/run; else memory=${XDG_RUNTIME_DIR:-/tmp}; fi
  folder=$(mktemp -d "$memory/hardtack.XXXXXX") || fail "cannot write in $memory" "make it"
  : >"$folder/report"
  line "exec >>\"\$JOB/report\" 2>&1; rm -rf \"\$JOB\"; $job" >"$folder/script" ||
    fail "cannot write in $memory" "check that it has room"
  exec 3<"$folder/report"
  # shellcheck disable=SC2016
  output=$(systemd-run "--$scope" --quiet --collect --service-type=oneshot \
    "--description=Deploying $name" "--setenv=PATH=$PATH" "--setenv=JOB=$folder" \
    /bin/sh -c 'eval "$(cat "$JOB/script")"' 2>&1)
  if [ -d "$folder" ]; then
    rm -rf "$folder"
    fail "systemd-run did not start the job: $output" "it takes systemd 236 or later"
  fi
  cat <&3
}

launch() {
  trap '' HUP PIPE
  if [ "$scope" = user ] && [ "$is_service" ]; then keep_lingering; fi
  if [ -z "$dry_run" ] && has_manager; then launch_unit; else (eval "$job"); fi
}
