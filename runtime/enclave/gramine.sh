# shellcheck shell=sh disable=SC2154,SC2164

usage() {
  cat <<END
usage: gramine.sh COMMAND [options]

  simulate                   run under gramine-direct, and so without protection
  sign -o FOLDER             write all that the SGX host needs, and no secret key, to FOLDER
  run                        in that folder, on that host: run under gramine-sgx
  encrypt -i FILE -o SEALED  for the executable: encrypt its input with --key
  decrypt -i SEALED -o FILE  and decrypt its output

for sign:
  --signing-key FILE         an RSA key, as gramine-sgx-gen-private-key makes
  --key FILE                 encrypts weights and data: gramine-sgx-pf-crypt gen-key -w FILE
  --key-server HOST:PORT     gives that key to the enclave, once it has attested it
  --ca FILE                  the certificates that vouch for the key server
  --launcher FILE            an env that needs only glibc (default: /usr/bin/env)

for the executable:
  -i INPUT -o OUTPUT         with simulate or run: an .npz or a .npy in, an .npz out
  --plain-data               with simulate or sign: the host may read and change both

$(describe_server_options 'simulate or sign')
END
}

need_key() {
  need_file --key "$key"
  [ "$(wc -c <"$key")" -eq 16 ] ||
    refuse "$key is not a key of 16 bytes" "make one with gramine-sgx-pf-crypt gen-key -w FILE"
}

takes() { # OPTION
  case $role/$action/$1 in
    */sign/-o | */sign/--signing-key | */sign/--key | */sign/--key-server) ;;
    */sign/--ca | */sign/--launcher) ;;
    executable/simulate/-[io] | executable/run/-[io]) ;;
    executable/simulate/--plain-data | executable/sign/--plain-data) ;;
    executable/??crypt/-[io] | executable/??crypt/--key) ;;
    server/simulate/--host | server/simulate/--port | server/simulate/--token-file) ;;
    server/sign/--host | server/sign/--port | server/sign/--token-file) ;;
    *) return 1 ;;
  esac
}

needs_a_key() { [ -n "$weights" ] || { [ "$role" = executable ] && [ -z "$plain_data" ]; }; }

enter_work_folder() {
  make_work_folder
  mkdir "$work/enclave"
  cd "$work/enclave"
}

# An encrypted file opens only under the path that it was written to, here as in the manifest.
crypt() { # encrypt|decrypt FROM TO
  need_tool gramine-sgx-pf-crypt Gramine
  said=$(gramine-sgx-pf-crypt "$1" -w "$key" -i "$2" -o "$3" 2>&1) && return
  printf '%s\n' "$said" >&2
  refuse "cannot $1 $2" "check the file, and that --key is the enclave's key"
}

encrypt_input() {
  mkdir run-data
  crypt encrypt "$input" run-data/input
}

decrypt_to_output() { # FILE
  crypt decrypt "$1" "$work/output"
  cp "$work/output" "$output"
}

# Fills the working folder with the manifest and the files that it names.
write_enclave() { # DEFINITION...
  need_tool gramine-manifest Gramine
  cp "$here/$program" .
  if [ -n "$weights" ]; then
    need_file "the weights" "$here/$weights"
    crypt encrypt "$here/$weights" weights.encrypted
  fi
  if [ -n "$token_file" ]; then
    (umask 077 && cat "$token_file" >token.txt)
    set -- "$@" -Dtoken=yes
  fi
  if [ "$role" = server ]; then set -- "$@" "-Dhost=$host" "-Dport=$port"; fi
  if [ -n "$plain_data" ]; then set -- "$@" -Dplain_data=yes; fi
  gramine-manifest "$@" "$here/enclave.manifest.template" enclave.manifest ||
    fail 3 "gramine-manifest failed" "it needs Gramine 1.9 or later, built with its glibc"
}

# The server drains on SIGTERM. The executable's manifest lets no signal in, so it is killed.
run_enclave() { # LOADER
  if [ "$role" = server ]; then
    signal=TERM
    "$1" enclave &
  else
    signal=KILL
    "$1" enclave >&2 & # Gramine sends the program's errors to stdout.
  fi
  child=$!
  trap 'kill -s "$signal" "$child" 2>/dev/null; interrupted=yes' HUP INT TERM
  while :; do
    interrupted='' status=0
    wait "$child" || status=$?
    [ -n "$interrupted" ] || break
  done
  [ "$status" -eq 0 ] || exit "$status"
}

simulate() {
  need_data
  need_tool gramine-direct Gramine
  enter_work_folder
  # Nothing can attest here, so the manifest holds the key: one that is made for this run alone.
  key=$work/key
  head -c 16 /dev/urandom >"$key"
  write_enclave "-Dinsecure_key=$(od -An -v -tx1 "$key" | tr -d ' \n')"
  if [ "$role" = server ]; then
    run_enclave gramine-direct
  elif [ -n "$plain_data" ]; then
    run_on_files gramine-direct
  else
    encrypt_input
    run_enclave gramine-direct
    decrypt_to_output run-data/output.npz
  fi
}

run_on_files() { # LOADER
  mkdir run-data
  cat "$input" >run-data/input
  run_enclave "$1"
  cp run-data/output.npz "$output"
}

check_provisioning() {
  if ! needs_a_key; then
    [ -z "$key$key_server$ca" ] ||
      refuse "nothing in this enclave is encrypted" \
        "leave out --key, --key-server and --ca, or build with --separate-weights"
    return
  fi
  if [ -z "$key_server" ]; then
    hint="give --key-server HOST:PORT and --ca FILE"
    [ -z "$weights" ] || refuse "the enclave needs a key for its weights" "$hint, and --key FILE"
    refuse "the enclave needs a key for its input and output" "$hint, or else --plain-data"
  fi
  need_file --ca "$ca"
  need_file --launcher "$launcher"
  if [ -n "$weights$key" ]; then need_key; fi
}

sign() {
  need_value -o "$output"
  if [ -e "$output" ] && [ ! -f "$output/enclave.sig" ] && [ -n "$(ls -A "$output")" ]; then
    refuse "$output exists, and is not a signed enclave" "give -o a new folder"
  fi
  need_file --signing-key "$signing_key"
  check_provisioning
  need_tool gramine-sgx-sign Gramine
  enter_work_folder
  if needs_a_key; then
    cat "$ca" >ca.pem
    cp "$launcher" launcher.bin
    echo "127.0.0.1 localhost" >hosts.txt
    write_enclave "-Dkey_server=$key_server"
  else
    write_enclave
  fi
  gramine-sgx-sign --key "$signing_key" --manifest enclave.manifest --output enclave.manifest.sgx ||
    refuse "gramine-sgx-sign failed" "--signing-key takes a 3072-bit RSA key whose exponent is 3"
  rm enclave.manifest
  cp "$here/gramine.sh" .
  mkdir -p "$output"
  for file in ca.pem launcher.bin hosts.txt token.txt weights.encrypted; do
    [ -e "$file" ] || rm -f "$output/$file"
  done
  mv -f ./* "$output"
}

run() {
  need_tool gramine-sgx Gramine
  if [ "$role" = server ]; then
    cd "$here"
    exec gramine-sgx enclave
  fi
  need_file -i "$input"
  need_output
  # The names of input and output are signed, so each run needs a folder of its own.
  enter_work_folder
  ln -s "$here"/* .
  run_on_files gramine-sgx
}

convert() { # encrypt|decrypt OPTION...
  action=$1
  shift
  [ "$role" = executable ] || refuse "the server has no files to $action" "sign encrypts weights"
  read_options "$@"
  need_key
  need_file -i "$input"
  need_output
  enter_work_folder
  if [ "$action" = encrypt ]; then
    encrypt_input
    cp run-data/input "$output"
  else
    decrypt_to_output "$input"
  fi
}

case ${1-} in
  encrypt | decrypt) convert "$@" ;;
  *) main "$@" ;;
esac
