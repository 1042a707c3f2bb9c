#compdef hardtack
# Completion of hardtack's commands in zsh. The command itself says what may come next.
_hardtack() {
  local -a answer whole unfinished
  local line word
  answer=("${(@f)$("${${(Q)words[1]}/#\~/$HOME}" __complete "${(@Q)words[2,CURRENT-1]}" \
    "${(Q)PREFIX}" 2>/dev/null)}")
  if [[ $answer[1] == files ]]; then
    compset -P '*='
    _files
    return
  fi
  for line in "${(@)answer[2,-1]}"; do
    word=${line%%$'\t'*}
    line=${line#*$'\t'}
    if [[ $word == *= ]]; then
      unfinished+=("$word")
    else
      word=${word//\\/\\\\}
      whole+=("${word//:/\\:}${line:+:$line}")
    fi
  done
  compadd -S '' -a unfinished || _describe hardtack whole
}

if [[ $funcstack[1] == _hardtack ]]; then
  _hardtack "$@" # This file was found on $fpath.
else
  compdef _hardtack hardtack
fi
