// exe: NAME or NAME.wasm, the model and the generic program of runtime/program.
#include "package/package.h"
#include "package/programs.h"

namespace hardtack {

void make_executable(const PackageInput& input, const std::filesystem::path& out) {
  const bool is_module = input.target->architecture.platform == Platform::wasi;
  link_program(input, Program::executable, Linkage::usual,
               out / (input.name + (is_module ? ".wasm" : "")));
}

}  // namespace hardtack
