#include "backend/runtime_bundle.h"

#include "support/runtime_files.h"
#include "support/text.h"

namespace hardtack {

std::string RuntimeBundle::paste(std::string_view path) {
  if (!pasted_.emplace(path).second) return "";
  constexpr std::string_view directive = "#include \"";
  std::string text;
  for (const std::string& line : split(runtime_file(path), '\n')) {
    if (!line.starts_with(directive)) {
      text += line + '\n';
      continue;
    }
    const std::string included = split(line, '"')[1];
    const bool is_other_isa =
        included.starts_with("isa/") && !path.starts_with("isa/") && included != isa_file_;
    if (!is_other_isa) text += paste(included);
  }
  return text;
}

}  // namespace hardtack
