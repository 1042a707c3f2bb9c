# shellcheck shell=sh disable=SC2154,SC2164

usage() {
  cat <<END
usage: scone.sh COMMAND [options]

  simulate                   run in SCONE's simulation, and so without protection, to try it out
  sign -o FOLDER             write all that the SGX host needs, and no secret, to FOLDER; and give
                             the policy and its key to the default CAS (\`scone cas attest\`)
  run                        in that folder, on that host, with SCONE_CAS_ADDR set: run the enclave

for sign:
  --signing-key FILE         as \`openssl genrsa -3 3072\` makes
  --session NAME             a new session on the CAS
  --folder PATH              where FOLDER will be on the SGX host (default: where it is now)

$(describe_data_options 'simulate or run')

$(describe_server_options 'simulate or sign')
END
}

takes() { # OPTION
  case $role/$action/$1 in
    */sign/-o | */sign/--signing-key | */sign/--session | */sign/--folder) ;;
    executable/simulate/-[io] | executable/run/-[io]) ;;
    server/run/*) return 1 ;;
    server/*/--host | server/*/--port | server/*/--token-file) ;;
    *) return 1 ;;
  esac
}

# These are part of the enclave's measurement, so signing and running must agree on them.
configure() {
  export SCONE_HEAP="$heap" SCONE_STACK="$stack" SCONE_TCS="$places" SCONE_ALLOW_DLOPEN=0
  export SCONE_CONFIG="$here/sgx-musl.conf"
  [ -z "$registers" ] || export SCONE_XFRM="$registers"
}

# Makes a folder with the program as SCONE runs it, and goes there.
sconify() { # OPTION...
  need_tool scone-signer SCONE
  configure
  make_work_folder
  mkdir "$work/signed"
  cd "$work/signed"
  mkdir bin
  cp "$here/$program" bin/
  scone-signer sign --sconify --env "$@" "$PWD/bin/$program" >&2
}

simulate() {
  need_data
  sconify
  # shellcheck disable=SC2086 # They are plain words.
  set -- "bin/$program" $arguments
  [ -z "$weights" ] || set -- "$@" --weights "$here/$weights"
  [ -z "$token_file" ] || set -- "$@" --token-file "$token_file"
  export SCONE_MODE=SIM
  if [ "$role" = executable ]; then
    with_data "$@" -i data/input -o data/output.npz
  else
    serve "$@" --host "$host" --port "$port"
  fi
}

# Encrypts the weights and the token into the folder `secret`, and sets VOLUME_KEY and VOLUME_TAG.
make_volume() {
  mkdir "$work/plain"
  [ -z "$weights" ] || cp "$here/$weights" "$work/plain/"
  [ -z "$token_file" ] || cp "$token_file" "$work/plain/token"
  scone fspf create-volume --encrypted --envar-output "$work/plain" "$PWD/secret" >"$work/volume"
  VOLUME_KEY=$(sed -n 's/^export VOLUME_KEY=//p' "$work/volume")
  VOLUME_TAG=$(sed -n 's/^export VOLUME_TAG=//p' "$work/volume")
  { [ -n "$VOLUME_KEY" ] && [ -n "$VOLUME_TAG" ]; } ||
    fail 3 "scone gave no key for the volume" "use SCONE 6.0 or later"
}

# The key goes by the environment, where other users cannot see it.
create_session() {
  if [ -n "$token_file" ]; then
    cp "$here/session.yaml" "$work/"
  else
    sed '/# only with a token$/d' "$here/session.yaml" >"$work/session.yaml"
  fi
  export VOLUME_KEY VOLUME_TAG
  SESSION=$session MRENCLAVE=$mrenclave FOLDER=$folder VOLUME=$folder/secret HOST=$host PORT=$port \
    scone session create --use-env "$work/session.yaml"
}

sign() {
  need_new_folder
  need_file --signing-key "$signing_key"
  need_value --session "$session"
  need_plain "$session" "give --session another name"
  [ -n "$folder" ] || folder=$(cd "$(dirname "$output")" && pwd -P)/$(basename "$output")
  need_plain "$folder" "the policy names this folder: give another with --folder"
  case $folder in
    /*) folder=${folder%/} ;;
    *) refuse "--folder takes a path that begins with /" ;;
  esac
  need_tool scone SCONE
  sconify --production --key="$signing_key"
  mrenclave=$(SCONE_HASH=1 "bin/$program")
  make_volume
  hash=$(create_session)
  printf '%s\n' "$session" "$folder" >session.txt
  cp "$here/$script" "$here/sgx-musl.conf" .
  cd /
  mv "$work/signed" "$output"
  printf 'mrenclave %s\nsession %s\n' "$mrenclave" "$hash"
}

run() {
  need_data
  [ -n "${SCONE_CAS_ADDR:-}" ] ||
    fail 3 "SCONE_CAS_ADDR is not set" "set it to the address of the CAS that has the session"
  { read -r session && read -r folder; } <"$here/session.txt"
  cd "$here"
  [ "$(cd "$folder" 2>/dev/null && pwd -P)" = "$(pwd -P)" ] ||
    refuse "the policy says that this folder is $folder" "move it there, or sign it with --folder"
  configure
  # SCONE's usual mode would fall back to simulation, with no protection.
  export SCONE_MODE=HW SCONE_CONFIG_ID="$session/model"
  if [ "$role" = executable ]; then with_data "bin/$program"; else serve "bin/$program"; fi
}

main "$@"
