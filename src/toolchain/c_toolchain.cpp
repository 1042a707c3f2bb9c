#include "toolchain/c_toolchain.h"

#include <algorithm>
#include <span>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "toolchain/compiler_check.h"
#include "toolchain/sbpf/instruction.h"
#include "toolchain/stack_note.h"
#include "toolchain/tools.h"
#include "toolchain/zig.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

bool is_webassembly(std::string_view triple) { return triple.starts_with("wasm"); }

/// WebAssembly's stack is part of its memory, and the linker's usual one is small.
constexpr const char* webassembly_stack = "-Wl,-z,stack-size=1048576";

[[noreturn]] void throw_tool_error(const std::string& program, const ProcessResult& result,
                                   bool is_zig) {
  throw_if_starved(program, result);
  const std::string message = describe_failure(program, result);
  const auto mentions = [&](std::string_view text) {
    return result.err.find(text) != std::string::npos;
  };
  if (mentions("cannot open output file") && mentions("%")) {
    throw EnvironmentError("{}", message)
        .with_hint(
            "the linker cannot write under a folder with % in its name: set HARDTACK_CACHE and "
            "ZIG_GLOBAL_CACHE_DIR to others");
  }
  if (!is_zig) {
    throw EnvironmentError("{}", message)
        .with_hint("--cc takes GCC 12, Clang 14 or later: check the command, or leave it out");
  }
  if (mentions(".c:") || mentions("undefined symbol")) throw InternalError("{}", message);
  throw EnvironmentError("{}", message)
      .with_hint("reinstall zig with `pip install ziglang==0.15.2`, or use --cc gcc");
}

/// LLVM's tools put a random digit in place of each % in the path of a draft, even in a folder's
/// name. Paths from one folder of the cache to another have none.
void avoid_percent_signs(const fs::path& cache, const fs::path& scratch,
                         std::vector<std::string>& command, fs::path& folder) {
  if (cache.native().find('%') == std::string::npos) return;
  if (folder.empty()) folder = scratch;
  for (std::string& word : std::span(command).subspan(1)) {
    if (word.starts_with((cache / "").native())) word = fs::relative(word, folder);
  }
}

}  // namespace

CToolchain::CToolchain(const Target& target, std::string_view command, Cache cache)
    : target_(target),
      cache_(std::move(cache)),
      triple_(target.architecture.triple),
      model_cpu_(target.zig_cpu),
      oldest_cpu_(target.architecture.oldest_cpu),
      cc_(split_command(command)) {
  if (cc_.empty()) {
    zig_ = find_zig();
    zig_cache_ = zig_global_cache(cache_.root() / "zig");
    cc_ = zig_command();
  } else if (!find_program(cc_[0])) {
    throw EnvironmentError("cannot find the C compiler {}", printable(cc_[0]))
        .with_hint("install it, or leave out --cc");
  }
}

std::string CToolchain::identity() const { return command_identity(cc_); }

std::string CToolchain::version() const {
  const std::string text =
      zig_.empty() ? run(cc_, {"--version"}).out : "zig " + run({zig_.string()}, {"version"}).out;
  return split(text, '\n')[0];
}

void CToolchain::check_suits_target() const {
  if (!zig_.empty()) return;
  check_compiler_suits(target_, cc_[0], run(cc_, {"-dM", "-E", "-xc", "/dev/null"}).out);
}

std::unique_ptr<Toolchain> CToolchain::with_linkage(Linkage linkage) const {
  auto other = std::make_unique<CToolchain>(*this);
  other->linkage_ = linkage;
  if (zig_.empty() || linkage == Linkage::usual) return other;
  if (triple_.find("musl") == std::string::npos)
    other->triple_ = split(triple_, '-')[0] + "-linux-musl";
  other->cc_ = other->zig_command();
  return other;
}

void CToolchain::compile_model(const Path& source, const Path& object) const {
  if (is_for_solana()) {
    compile(source, object, solana_flags());
    return;
  }
  const bool is_small = target_.wants_small_code();
  Words flags = {is_small ? "-Os" : "-O2", "-ffp-contract=fast", "-fno-math-errno",
                 "-ffreestanding", "-fno-stack-protector"};
  if (!zig_.empty()) flags.push_back("-mcpu=" + model_cpu_);
  if (is_bare_metal()) append(flags, {"-ffunction-sections", "-fdata-sections"});
  // Only by this flag does Clang leave out Arm's tables for unwinding, which cost flash.
  if (is_bare_metal() && !zig_.empty()) append(flags, {"-fno-unwind-tables", "-fdwarf-exceptions"});
  compile(source, object, flags);
  if (is_bare_metal() && !zig_.empty()) hide_stack_note(object);
}

void CToolchain::compile_program(const Path& source, const Path& object, const Words& flags) const {
  Words all = {"-O2", "-ffunction-sections", "-fdata-sections"};
  if (!is_webassembly(triple_)) all.emplace_back("-pthread");
  if (!zig_.empty()) all.push_back("-mcpu=" + oldest_cpu_);
  append(all, flags);
  compile(source, object, all);
}

void CToolchain::compile_users_code(const Path& source, const Path& object,
                                    const Words& flags) const {
  Words all = solana_flags();
  append(all, flags);
  const ProcessResult result =
      try_to_run(cc_, compile_arguments(source, object, all), source.parent_path());
  if (result.ok()) return;
  throw_if_starved(cc_[0], result);
  if (result.signal != 0) throw_tool_error(cc_[0], result, !zig_.empty());
  throw UserError("{}", describe_failure("compiling " + source.filename().string(), result))
      .with_hint(
          "C for Solana has no float, signed division, C library, or function of more than five "
          "arguments");
}

void CToolchain::link_executable(std::span<const Path> objects, const Path& executable) const {
  Words arguments(objects.begin(), objects.end());
  append(arguments,
         {is_webassembly(triple_) ? webassembly_stack : "-pthread", "-Wl,--gc-sections"});
  if (linkage_ == Linkage::dynamic_musl) {
    arguments.emplace_back("-pie");
    if (!zig_.empty()) arguments.emplace_back("-dynamic");
    link(arguments, executable, "dynamic executables");
    return;
  }
  // Another machine will not have the libraries of the user's compiler.
  const bool is_for_elsewhere = target_.name != "host" || linkage_ == Linkage::static_musl;
  if (zig_.empty() && is_for_elsewhere && !is_instrumented()) arguments.emplace_back("-static");
  link(arguments, executable, "executables");
}

void CToolchain::link_shared_library(std::span<const Path> objects, const Path& library,
                                     const SharedLibraryOptions& options) const {
  Words arguments(objects.begin(), objects.end());
  if (is_webassembly(triple_)) {
    // A module with no imports, which exports its memory and all that is not hidden.
    append(arguments, {"-nostdlib", "-Wl,--no-entry", "-Wl,--export-dynamic", webassembly_stack});
    link(arguments, library, "modules");
    return;
  }
  const CacheFolder scratch = cache_.scratch();
  const Path exports = scratch.path / "exports.map";
  write_file(exports, options.version_script);
  append(arguments, options.libraries);
  append(arguments, {"-shared", "-Xlinker", "--version-script", "-Xlinker", exports,
                     "-Wl,-soname," + options.soname, "-Wl,-Bsymbolic", "-Wl,--gc-sections"});
  if (!is_instrumented()) {
    arguments.emplace_back("-nostdlib");
    if (!options.borrows_c_library) arguments.emplace_back("-Wl,-z,defs");
    if (zig_.empty()) append(arguments, libgcc(scratch.path));
  }
  link(arguments, library, "shared libraries");
}

void CToolchain::link_firmware(const Path& source, const Words& flags, const Path& library,
                               const Path& script, const Path& image) const {
  Words arguments = {source, library, "-ffreestanding", "-T", script, "-Wl,--gc-sections"};
  append(arguments, flags);
  link(arguments, image, "firmware");
}

void CToolchain::archive(std::span<const Path> objects, const Path& library) const {
  const CacheFolder scratch = cache_.scratch();
  Words arguments = {"rcsD", library};
  for (const Path& object : objects)
    arguments.push_back(with_helper_routines(object, scratch.path));
  run(zig_.empty() ? Words{"ar"} : Words{zig_.string(), "ar"}, arguments);
}

bool CToolchain::user_passes(std::string_view flag_prefix) const {
  return std::ranges::any_of(
      cc_, [&](const std::string& word) { return word.starts_with(flag_prefix); });
}

bool CToolchain::is_instrumented() const {
  return user_passes("-fsanitize") || user_passes("--coverage") || user_passes("-fprofile");
}

// Later versions of BPF compile and load, but Solana gives their instructions other meanings.
Toolchain::Words CToolchain::solana_flags() const {
  Words flags = {"-O2", "-mcpu=" + model_cpu_, "-ffreestanding", "-fno-builtin"};
  append(flags, {"-fno-stack-protector", "-ffunction-sections", "-fdata-sections"});
  append(flags, {"-mllvm", fmt::format("-bpf-stack-size={}", sbpf::frame_bytes)});
  if (zig_.empty()) flags.emplace_back("--target=bpfel");
  return flags;
}

Toolchain::Words CToolchain::compile_arguments(const Path& source, const Path& object,
                                               Words flags) const {
  if (user_passes("-O"))
    std::erase_if(flags, [](const std::string& flag) { return flag.starts_with("-O"); });
  if (user_passes("-ffp-contract")) std::erase(flags, "-ffp-contract=fast");
  if (!user_passes("-g")) flags.emplace_back("-g0");
  if (target_.architecture.platform == Platform::linux_kernel) flags.emplace_back("-fPIC");
  if (is_webassembly(triple_)) flags.emplace_back("-msimd128");
  append(flags, {"-c", source.filename(), "-o", object});
  return flags;
}

void CToolchain::compile(const Path& source, const Path& object, Words flags) const {
  run(cc_, compile_arguments(source, object, std::move(flags)), source.parent_path());
}

ProcessResult CToolchain::link(const Words& arguments, const Path& output,
                               std::string_view kind) const {
  Words all = arguments;
  append(all, {"-o", output});
  if (!user_passes("-g") && !user_passes("-fsanitize")) all.emplace_back("-s");
  if (zig_.empty()) return run(cc_, all);
  append(all, {"-O2", "-mcpu=" + oldest_cpu_});  // These decide how zig builds its own libraries.
  ProcessResult result;
  link_with_zig_set_up(zig_cache_, identity() + std::string(kind), triple_,
                       [&] { result = run(cc_, all); });
  return result;
}

ProcessResult CToolchain::try_to_run(Words command, const Words& arguments,
                                     const Path& folder) const {
  append(command, arguments);
  // zig keeps a copy of all that it makes, weights included, in its local cache.
  const CacheFolder scratch = cache_.scratch();
  ProcessOptions options{
      .folder = folder,
      .environment = {{"ZIG_LOCAL_CACHE_DIR", scratch.path}, {"TMPDIR", scratch.path}}};
  if (!zig_.empty()) options.environment.emplace_back("ZIG_GLOBAL_CACHE_DIR", zig_cache_);
  avoid_percent_signs(cache_.root(), scratch.path, command, options.folder);
  return run_tool(command, options, scratch.path);
}

ProcessResult CToolchain::run(const Words& command, const Words& arguments,
                              const Path& folder) const {
  ProcessResult result = try_to_run(command, arguments, folder);
  if (!result.ok()) throw_tool_error(command[0], result, !zig_.empty());
  return result;
}

}  // namespace hardtack
