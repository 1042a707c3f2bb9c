// exe, for Solana: the program, its IDL and its weights, and the C that checks a result off chain.
#include <fmt/format.h>

#include "package/package.h"
#include "support/error.h"
#include "support/files.h"

namespace hardtack {

void make_solana_program(const PackageInput& input, const std::filesystem::path& out) {
  const ModelFiles& model = input.models[0];
  const std::optional<ManifestProgram>& program = model.description.solana;
  HT_ASSERT(program.has_value());
  std::vector<std::string> suffixes = {".so", ".idl.json", ".caller.h", ".c", ".h", ".c.weights"};
  for (int k = 0; k < program->weights_accounts; ++k)
    suffixes.push_back(fmt::format(".weights.{}", k));
  for (const std::string& suffix : suffixes)
    copy_file_atomically(model.file(suffix), out / (input.name + suffix));
}

}  // namespace hardtack
