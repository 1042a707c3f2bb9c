#include "driver/link_program.h"

#include "support/error.h"
#include "support/files.h"
#include "support/units.h"
#include "toolchain/c_toolchain.h"
#include "toolchain/sbpf/link.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

void compile(const LinkOptions& options, const fs::path& source, const fs::path& object) {
  const MappedFile is_readable(source);
  std::vector<std::string> flags;
  for (const std::string& folder : options.include_folders)
    flags.push_back("-I" + fs::absolute(folder).string());
  for (const std::string& macro : options.macros) flags.push_back("-D" + macro);
  const CToolchain toolchain(find_target("solana"), options.cc, Cache::open());
  toolchain.check_suits_target();
  toolchain.compile_users_code(fs::absolute(source), object, flags);
}

}  // namespace

void link_program(const LinkOptions& options, const fs::path& program) {
  const TempFolder scratch;
  std::vector<fs::path> objects;
  for (const fs::path file : options.files) {
    objects.push_back(file);
    if (file.extension() != ".c") continue;
    // Sources in different folders may have one name.
    const fs::path folder = scratch.path() / std::to_string(objects.size());
    make_folders(folder);
    objects.back() = folder / file.filename().replace_extension(".o");
    compile(options, file, objects.back());
  }
  const std::vector<std::byte> bytes = sbpf::program_file(sbpf::link(objects));
  if (std::ssize(bytes) > sbpf::largest_program) {
    throw UserError("the program has {}, and Solana takes at most {}",
                    format_bytes(std::ssize(bytes)), format_bytes(sbpf::largest_program))
        .with_hint("keep large data in accounts");
  }
  write_file(program, bytes);
}

}  // namespace hardtack
