# Completion of hardtack's commands in fish. The command itself says what may come next.
function __hardtack_complete
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l token (commandline --cut-at-cursor --current-token)
    set -l typed (string unescape -- "$token")
    set -l program (string replace --regex '^~' -- $HOME $words[1])
    set -l answer ($program __complete $words[2..] "$typed" 2>/dev/null)
    if test "$answer[1]" = files
        # Fish completes paths for a command that it does not know.
        complete --do-complete "__hardtack_path $token"
    else
        string join \n -- $answer[2..]
    end
end

complete --command hardtack --erase
complete --command hardtack --no-files --arguments '(__hardtack_complete)'
