#include "package/programs.h"

#include <fmt/format.h>

#include <algorithm>

#include "package/runtime_objects.h"
#include "package/weights_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/runtime_files.h"
#include "support/text.h"
#include "toolchain/zig.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view server_licences[] = {"licences/jsmn.txt", "licences/llhttp.txt"};

void check_has_parsers() {
  for (const std::string_view licence : server_licences) {
    if (std::ranges::count(runtime_files(), licence, &RuntimeFile::path) > 0) continue;
    throw EnvironmentError("this hardtack was built without {}, so it cannot make a server",
                           fs::path(licence).stem().string())
        .with_hint("install node-llhttp and libjsmn-dev, and build hardtack again");
  }
}

/// zig carries it, beside itself or as a system's package lays it out.
void copy_licence_of_musl(const fs::path& file) {
  std::error_code ignored;
  const fs::path folder = fs::canonical(find_zig(), ignored).parent_path();
  for (const char* library : {"lib", "../lib/zig", "../lib"}) {
    const fs::path licence = folder / library / "libc/musl/COPYRIGHT";
    if (fs::exists(licence, ignored)) return write_file(file, read_file(licence));
  }
  note("The licence of musl is not beside this zig, so the server's licences lack it.");
}

/// Nothing unwinds a C program's stack, and the tables are a twentieth of a small executable.
std::vector<std::string> without_unwinding() {
  return {"-fno-asynchronous-unwind-tables", "-fno-unwind-tables"};
}

RuntimeObjects compile_weights_reader(const PackageInput& input) {
  return compile_runtime(
      input,
      {"weights/", "common/sha256.", "program/failure.h", "program/pages.h", "program/weights.h"},
      without_unwinding());
}

RuntimeObjects compile_generic_part(const PackageInput& input, Program program) {
  std::vector<std::string> prefixes = {"program/", "base.h", "switch_isa.h", "x86.h"};
  std::vector<std::string> flags = without_unwinding();
  if (program == Program::server) {
    check_has_parsers();
    prefixes.emplace_back("server/");  // Its main.c takes the place of the executable's.
    flags.emplace_back("-DHARDTACK_VERSION=\"" HARDTACK_VERSION "\"");
    flags.emplace_back("-DLLHTTP_STRICT_MODE=1");  // Or llhttp 8 lets any two bytes end a chunk.
  }
  return compile_runtime(input, prefixes, flags);
}

std::vector<std::string> macros_of_main(const PackageInput& input, Program program) {
  std::string models = "-DHARDTACK_DESCRIBE=" + input.models[0].name + "_describe";
  if (program == Program::server) {
    models = "-DHARDTACK_MODELS=";
    for (const ModelFiles& model : input.models) models += fmt::format("X({}) ", model.name);
  }
  std::vector<std::string> macros = {models};
  if (input.target->hwcap != 0) {
    macros.push_back(fmt::format("-DHARDTACK_HWCAP={:#x}ul", input.target->hwcap));
    macros.push_back("-DHARDTACK_CPU=" + c_string_literal(input.target->cpu));
  }
  return macros;
}

void compile_and_link(const PackageInput& input, Program program, const fs::path& file) {
  RuntimeObjects parts = compile_generic_part(input, program);
  const fs::path main = input.scratch / "main.o";
  input.toolchain->compile_program(parts.folder.path / "main.c", main,
                                   macros_of_main(input, program));
  parts.objects.push_back(main);
  for (const fs::path& object : input.objects()) parts.objects.push_back(object);
  const RuntimeObjects reader =
      input.separate_weights ? compile_weights_reader(input) : RuntimeObjects();
  for (const fs::path& object : reader.objects) parts.objects.push_back(object);
  input.toolchain->link_executable(parts.objects, file);
}

}  // namespace

void link_program(const PackageInput& input, Program program, Linkage linkage,
                  const fs::path& file) {
  if (input.separate_weights)
    write_weights_file(input.models, file.parent_path() / weights_file_name(input.name));
  if (linkage == Linkage::usual) return compile_and_link(input, program, file);
  // Model code calls no library, so its objects suit any.
  const std::unique_ptr<Toolchain> toolchain = input.toolchain->with_linkage(linkage);
  PackageInput relinked = input;
  relinked.toolchain = toolchain.get();
  compile_and_link(relinked, program, file);
}

void write_server_licences(const PackageInput& input, const fs::path& folder) {
  make_folders(folder);
  for (const std::string_view licence : server_licences)
    write_file(folder / fs::path(licence).filename(), runtime_file(licence));
  if (input.models[0].description.options.cc.empty()) copy_licence_of_musl(folder / "musl.txt");
}

std::vector<ManifestModel> descriptions_of(const PackageInput& input) {
  std::vector<ManifestModel> models;
  models.reserve(input.models.size());
  for (const ModelFiles& model : input.models) models.push_back(model.description);
  return models;
}

}  // namespace hardtack
