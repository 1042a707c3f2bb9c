# shellcheck shell=sh disable=SC2154,SC2164

usage() {
  cat <<END
usage: occlum.sh COMMAND [options]

  simulate                   run in Occlum's simulation, and so without protection, to try it out
  sign -o FOLDER             write all that the SGX host needs, and no secret, to FOLDER
  run                        in that folder, on that host: run the enclave

for sign:
  --signing-key FILE         as \`openssl genrsa -3 3072\` makes
  --key FILE                 encrypts separate weights: occlum gen-image-key FILE
  --key-server-config FILE   an init_ra_conf.json: the server that gives the enclave that key

$(describe_data_options 'simulate or run')

$(describe_server_options 'simulate or run')
END
}

takes() { # OPTION
  case $role/$action/$1 in
    */sign/-o | */sign/--signing-key) ;;
    */sign/--key | */sign/--key-server-config) [ -n "$weights" ] ;;
    */sign/*) return 1 ;;
    executable/*/-[io] | server/*/--host | server/*/--port | server/*/--token-file) ;;
    *) return 1 ;;
  esac
}

# Makes an instance in a folder of its own, with the program in its image, and goes there.
new_instance() { # OPTION...
  need_tool occlum Occlum
  need_tool copy_bom Occlum
  make_work_folder
  need_plain "$work" "Occlum cannot work there: set TMPDIR to another folder"
  cd "$work"
  occlum new instance "$@" >&2
  cd instance
  cp "$here/Occlum.json" "$here/bom.yaml" .
  ln -s "$here" model # copy_bom's paths start beside the image.
  rm -rf image
  copy_bom --file bom.yaml --root image \
    --include-dir "${OCCLUM_TEMPLATES:-/opt/occlum/etc/template}" >&2
}

# In an instance that is built.
start() {
  # shellcheck disable=SC2086 # They are plain words.
  set -- occlum run "/bin/$program" $arguments
  [ -z "$weights" ] || set -- "$@" --weights "/secret/$weights"
  if [ "$role" = executable ]; then
    with_data "$@" -i /host/input -o /host/output.npz
    return
  fi
  mkdir -p data
  if [ -n "$token_file" ]; then
    (umask 077 && cat "$token_file" >data/token)
    set -- "$@" --token-file /host/token
  fi
  serve "$@" --host "$host" --port "$port"
}

simulate() {
  need_data
  new_instance
  sed 's/"debuggable": false/"debuggable": true/' "$here/Occlum.json" >Occlum.json
  occlum build --sgx-mode SIM >&2
  start
}

sign() {
  need_new_folder
  need_file --signing-key "$signing_key"
  if [ -n "$weights" ]; then
    need_file --key "$key"
    need_file --key-server-config "$key_server_config"
    grep -Eqx '([0-9a-fA-F]{2}-){15}[0-9a-fA-F]{2}' "$key" ||
      refuse "$key is not a key for an image" "make one with occlum gen-image-key FILE"
    new_instance --init-ra grpc_ratls
    cp "$key_server_config" init_ra_conf.json
    cp "$key" "$work/image.key"
    set -- --image-key "$work/image.key"
  else
    new_instance
  fi
  # Occlum splits its keys' paths at spaces, so it gets copies.
  cp "$signing_key" "$work/signing.pem"
  occlum build --sgx-mode HW --sign-key "$work/signing.pem" "$@" >&2
  mrenclave=$(occlum print mrenclave)
  # The package leaves out `image` and `model`, which are in plain text.
  occlum package instance.tar.gz >&2
  mkdir "$work/signed"
  tar -xzf instance.tar.gz -C "$work/signed"
  cp "$here/$script" "$work/signed/"
  mv "$work/signed" "$output"
  echo "mrenclave $mrenclave"
}

run() {
  need_data
  need_tool occlum Occlum
  need_plain "$here" "Occlum cannot work there: move the folder"
  cd "$here/instance"
  start
}

main "$@"
