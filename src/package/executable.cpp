// exe: NAME or NAME.wasm, the model and the generic program of runtime/program.
#include <fmt/format.h>

#include "package/package.h"
#include "package/runtime_objects.h"
#include "support/text.h"

namespace hardtack {
namespace {

std::vector<std::string> macros_of_main(const PackageInput& input) {
  std::vector<std::string> macros = {"-DHARDTACK_DESCRIBE=" + input.name + "_describe"};
  if (input.target->hwcap != 0) {
    macros.push_back(fmt::format("-DHARDTACK_HWCAP={:#x}ul", input.target->hwcap));
    macros.push_back("-DHARDTACK_CPU=" + c_string_literal(input.target->cpu));
  }
  return macros;
}

}  // namespace

void make_executable(const PackageInput& input, const std::filesystem::path& out) {
  // Nothing unwinds a C program's stack, and the tables are a twentieth of a small executable.
  RuntimeObjects program =
      compile_runtime(input, {"program/", "base.h", "switch_isa.h", "x86.h"},
                      {"-fno-asynchronous-unwind-tables", "-fno-unwind-tables"});
  const std::filesystem::path main = input.scratch / "main.o";
  input.toolchain->compile_program(program.folder.path / "main.c", main, macros_of_main(input));
  program.objects.push_back(main);
  program.objects.push_back(input.models[0].file(".o"));
  const bool is_module = input.target->architecture.platform == Platform::wasi;
  input.toolchain->link_executable(program.objects,
                                   out / (input.name + (is_module ? ".wasm" : "")));
}

}  // namespace hardtack
