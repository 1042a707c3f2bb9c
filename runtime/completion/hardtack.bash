# Completion of hardtack's commands in bash. The command itself says what may come next.
_hardtack() {
  local line=${COMP_LINE:0:COMP_POINT} words=() answer=() offer
  # COMP_WORDS is cut at every = and :, so the line is read again. The dot keeps an empty last word.
  # shellcheck disable=SC2162 # Backslashes are to be taken off.
  read -a words <<<"$line."
  words[-1]=${words[-1]%.}
  local typed=${words[-1]}
  words=("${words[@]//[\"\']/}")
  mapfile -t answer < <("${words[0]/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)

  COMPREPLY=()
  if [[ ${answer[0]-} == files ]]; then
    compopt -o default
    return
  fi
  # Bash replaces only $2, the part of the word after the last such cut. Within an open quote it
  # would take our backslashes for part of the name.
  [[ $typed == *[\"\']* ]] && return
  local kept=${typed%"${2//\\/}"}
  for offer in "${answer[@]:1}"; do
    offer=${offer%%$'\t'*}
    [[ $offer == *= ]] && compopt -o nospace
    printf -v offer %q "${offer#"$kept"}"
    COMPREPLY+=("${offer//\\,/,}")
  done
}

complete -F _hardtack hardtack
