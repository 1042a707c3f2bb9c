#include <algorithm>
#include <cstdio>
#include <memory>

#include "cli/verb.h"
#include "support/error.h"
#include "support/runtime_files.h"
#include "support/suggest.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

constexpr std::string_view shells = "bash|zsh|fish";

constexpr std::string_view examples = R"text(
  hardtack completion bash > ~/.local/share/bash-completion/completions/hardtack
  hardtack completion fish > ~/.config/fish/completions/hardtack.fish
  eval "$(hardtack completion zsh)"                in ~/.zshrc, after compinit)text";

int execute(const std::string& shell) {
  const std::vector<std::string> known = split(shells, '|');
  if (std::ranges::count(known, shell) == 0) {
    throw UserError("there is no completion for '{}'", printable(shell))
        .with_hint("{}give one of {}", did_you_mean(shell, known), shells);
  }
  const std::string_view script = runtime_file("completion/hardtack." + shell);
  std::fwrite(script.data(), 1, script.size(), stdout);
  return 0;
}

}  // namespace

Verb completion_verb() {
  const auto shell = std::make_shared<std::string>();
  return {.name = "completion",
          .summary = "Print the script with which a shell completes hardtack's commands",
          .examples = examples,
          .flags = {{{"SHELL", shells, "bash, zsh or fish", shell.get()}}},
          .run = [shell] { return execute(*shell); }};
}

}  // namespace hardtack::cli
