// exe: NAME or NAME.wasm, the model and the generic program of runtime/program.
#include "package/package.h"
#include "package/runtime_objects.h"

namespace hardtack {

void make_executable(const PackageInput& input, const std::filesystem::path& out) {
  RuntimeObjects program = compile_runtime(input, {"program/"});
  const std::filesystem::path main = input.scratch / "main.o";
  input.toolchain->compile_program(program.folder.path / "main.c", main,
                                   {"-DHARDTACK_DESCRIBE=" + input.name + "_describe"});
  program.objects.push_back(main);
  program.objects.push_back(input.models[0].file(".o"));
  const bool is_module = input.target->architecture.platform == Platform::wasi;
  input.toolchain->link_executable(program.objects,
                                   out / (input.name + (is_module ? ".wasm" : "")));
}

}  // namespace hardtack
