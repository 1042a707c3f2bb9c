// The routines that a compiler calls for what a processor lacks: division, conversions, copies.
#include "support/error.h"
#include "support/files.h"
#include "support/runtime_files.h"
#include "toolchain/c_toolchain.h"
#include "toolchain/elf.h"
#include "toolchain/stack_note.h"

namespace hardtack {

// zig keeps its library under a hash, and names it only when it shows how it links.
Toolchain::Path CToolchain::zig_helper_library(const Path& scratch) const {
  constexpr std::string_view name = "/libcompiler_rt.a";
  write_file(scratch / "start.c", "void _start(void) {}\n");
  Words arguments = {scratch / "start.c", "-nostdlib", "-v"};
  if (target_.architecture.platform == Platform::linux_kernel) arguments.emplace_back("-shared");
  const std::string shown = link(arguments, scratch / "start", "shared libraries").err;
  const std::size_t end = shown.rfind(name);
  if (end == std::string::npos) {
    throw EnvironmentError("this zig does not say where its compiler_rt is")
        .with_hint("install the one that hardtack knows, with `pip install ziglang==0.15.2`");
  }
  const Path hash = Path(shown.substr(0, end)).filename();
  return (zig_cache_ / "o" / hash).concat(name);
}

Toolchain::Words CToolchain::libgcc(const Path& scratch) const {
  const std::string_view architecture = target_.architecture.name;
  if (architecture != "arm" && architecture != "thumb") return {"-lgcc"};
  write_file(scratch / "libgcc_arm.c", runtime_file("helpers/libgcc_arm.c"));
  compile(scratch / "libgcc_arm.c", scratch / "libgcc_arm.o", {"-O2", "-ffunction-sections"});
  return {scratch / "libgcc_arm.o", "-lgcc"};
}

// Were the copies only hidden, they would serve the whole of the user's program in place of its
// own.
Toolchain::Path CToolchain::with_helper_routines(const Path& object, const Path& scratch) const {
  const std::optional<ObjectSymbols> symbols = read_symbols(object);
  if (!symbols || symbols->needed.empty() || is_instrumented()) return object;

  make_folders(scratch / "whole");
  Path whole = scratch / "whole" / object.filename();
  Words arguments = {"-r", object, "-o", whole};
  for (const std::string& name : symbols->defined) arguments.insert(arguments.end(), {"-u", name});
  if (zig_.empty()) {
    arguments.insert(arguments.end(), {"-nostdlib", "-Wl,--gc-sections"});
    for (const std::string& word : libgcc(scratch)) arguments.push_back(word);
    run(cc_, arguments);
  } else {
    arguments.insert(arguments.end(), {"--gc-sections", zig_helper_library(scratch)});
    run({zig_.string(), "ld.lld"}, arguments);
    if (is_bare_metal()) hide_stack_note(whole);
  }
  localise_symbols(whole, symbols->defined);
  return whole;
}

}  // namespace hardtack
