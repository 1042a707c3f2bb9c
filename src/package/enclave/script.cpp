#include "package/enclave/script.h"

#include <fmt/ranges.h>

#include "support/files.h"
#include "support/runtime_files.h"
#include "support/shell.h"

namespace hardtack::enclave {

void write_script(const Contents& contents, std::string_view kind, const Variables& more) {
  Variables variables = {{"role", contents.is_server ? "server" : "executable"},
                         {"program", contents.program},
                         {"weights", contents.weights}};
  variables.insert(variables.end(), more.begin(), more.end());
  std::string text =
      "#!/bin/sh\n# Signs and runs the enclave in this folder. Written by hardtack.\n"
      "# shellcheck disable=SC2034 # Some options are only for other kinds.\n";
  text += fmt::format("set -eu\n\nscript={}.sh\n", kind);
  for (const auto& [name, value] : variables)
    text += fmt::format("{}={}\n", name, shell_word(value));
  text += fmt::format("arguments='{}'\n\n{}\n{}", fmt::join(contents.arguments, " "),
                      runtime_file("enclave/common.sh"),
                      runtime_file(fmt::format("enclave/{}.sh", kind)));
  AtomicFile file(contents.folder / fmt::format("{}.sh", kind), true);
  file.write(std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace hardtack::enclave
