#include "toolchain/nvcc.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "toolchain/cuda_toolkit.h"
#include "toolchain/tools.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr const char* cross_compiler = "aarch64-linux-gnu-g++";
constexpr const char* cross_archiver = "aarch64-linux-gnu-ar";
constexpr std::string_view build_on_the_board =
    "use --emit source, copy the folder to the board, and run `make` there with JetPack's own nvcc";

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

/// nvcc writes paths into commands for a shell, not all of them quoted. From one folder of the
/// cache to another, a path has nothing that needs it.
std::string seen_from(const fs::path& folder, const fs::path& path) {
  return fs::relative(path, folder);
}

bool is_object_for_arm(const fs::path& object) {
  const MappedFile file(object);
  Elf64_Ehdr header{};
  std::memcpy(&header, file.bytes().data(), std::min(file.size(), sizeof(header)));
  return header.e_machine == EM_AARCH64;
}

}  // namespace

Nvcc::Nvcc(const Target& target, std::string_view command, const CudaOptions& options, Cache cache)
    : target_(target),
      needs_every_capability_(!options.capabilities.empty()),
      is_users_command_(!split_command(command).empty()),
      cache_(std::move(cache)),
      nvcc_(split_command(command)) {
  if (is_users_command_) {
    const std::optional<Path> program = find_program(nvcc_[0]);
    if (!program) {
      throw EnvironmentError("cannot find the CUDA compiler {}", printable(nvcc_[0]))
          .with_hint("install it, or leave out --cc");
    }
    nvcc_[0] = *program;  // It runs in other folders.
    return;
  }
  try {
    nvcc_ = {find_nvcc(options.toolkit)};
  } catch (const EnvironmentError& missing) {
    if (!is_for_another_machine()) throw;
    throw EnvironmentError("{}", missing.what()).with_hint("{}", build_on_the_board);
  }
  toolkit_ = fs::weakly_canonical(nvcc_[0]).parent_path().parent_path();
  if (is_for_another_machine()) use_cross_compiler();
}

std::string Nvcc::identity() const {
  // The nvcc on PATH is often a script, which stays the same when the toolkit behind it changes.
  std::string identity = command_identity(nvcc_) + try_to_run(nvcc_, {"--version"}).out;
  identity += command_identity({"gcc", "g++"});
  for (const char* variable : {"NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
    identity += environment_variable(variable).value_or("") + "\n";
  return identity;
}

std::string Nvcc::version() const {
  const std::vector<std::string> lines = split(run(nvcc_, {"--version"}).out, '\n');
  const auto release = std::ranges::find_if(
      lines, [](const std::string& line) { return mentions(line, ", release "); });
  return release == lines.end() ? lines[0] : "nvcc" + release->substr(release->find(", ") + 1);
}

void Nvcc::check_suits_target() const {
  if (is_users_command_ && !mentions(run(nvcc_, {"--version"}).out, "nvcc")) {
    throw UserError("{} is not nvcc, which alone compiles for {}", printable(nvcc_[0]),
                    target_.name)
        .with_hint("leave out --cc, or choose the host's compiler with --cc \"nvcc -ccbin g++\"");
  }
  capabilities(try_to_run(nvcc_, {"--help"}).out);
  if (is_users_command_ && is_for_another_machine()) check_compiles_for_arm();
}

void Nvcc::compile_model(const Path& source, const Path& object) const {
  compile_program(source, object, {});
}

void Nvcc::compile_program(const Path& source, const Path& object, const Words& flags) const {
  const CacheFolder scratch = cache_.scratch();
  Words arguments = {"-Xcompiler", "-fPIC,-ffunction-sections,-fdata-sections"};
  const auto sets_level = [](const std::string& word) { return word.starts_with("-O"); };
  if (std::ranges::none_of(nvcc_, sets_level)) arguments.emplace_back("-O2");
  if (source.extension() != ".c") arguments.emplace_back("-std=c++14");
  if (source.extension() == ".cu") append(arguments, device_flags(source, scratch.path));
  for (const std::string& flag : flags) {
    if (flag.starts_with("-f") || flag.starts_with("-W")) arguments.emplace_back("-Xcompiler");
    arguments.push_back(flag);
  }
  append(arguments, {"-c", source.filename(), "-o", seen_from(source.parent_path(), object)});
  run(nvcc_, arguments, source.parent_path());
}

void Nvcc::link_executable(std::span<const Path> objects, const Path& executable) const {
  link(objects, {}, executable, executable.parent_path());
}

void Nvcc::link_shared_library(std::span<const Path> objects, const Path& library,
                               const SharedLibraryOptions& options) const {
  // The script goes by its bare name, since nvcc would split a path at its commas and spaces.
  const CacheFolder scratch = cache_.scratch();
  write_file(scratch.path / "exports.map", options.version_script);
  Words flags = {"-shared", "-Xlinker",
                 "--version-script=exports.map,-Bsymbolic,-soname=" + options.soname};
  append(flags, options.libraries);
  link(objects, flags, library, scratch.path);
}

void Nvcc::archive(std::span<const Path> objects, const Path& library) const {
  Words arguments = {"rcsD", library};
  arguments.insert(arguments.end(), objects.begin(), objects.end());
  run({archiver_}, arguments);
}

bool Nvcc::is_for_another_machine() const {
  return target_.gpu.is_jetson && target_.architecture.name == "aarch64" &&
         !this_machine_is_a_jetson();
}

// A toolkit for desktops or servers would compile, but a Jetson's driver would not take its
// runtime.
void Nvcc::use_cross_compiler() {
  if (!is_there(toolkit_ / "targets/aarch64-linux")) {
    throw EnvironmentError("{} cannot compile for {}: its toolkit has no targets/aarch64-linux",
                           printable(nvcc_[0]), target_.name)
        .with_hint("{}; or give the cross toolkit of the board's JetPack with --cuda DIR",
                   build_on_the_board);
  }
  if (!find_program(cross_compiler)) {
    throw EnvironmentError("cannot find {}, which nvcc needs for {}", cross_compiler, target_.name)
        .with_hint("{}; or `sudo apt install g++-aarch64-linux-gnu`", build_on_the_board);
  }
  append(nvcc_, {"-ccbin", cross_compiler, "--target-directory", "aarch64-linux"});
  archiver_ = cross_archiver;
}

void Nvcc::check_compiles_for_arm() const {
  const CacheFolder scratch = cache_.scratch();
  write_file(scratch.path / "empty.c", "int empty;\n");
  compile_program(scratch.path / "empty.c", scratch.path / "empty.o", {});
  if (is_object_for_arm(scratch.path / "empty.o")) return;
  throw EnvironmentError("{} does not compile for 64-bit Arm, which {} is", printable(nvcc_[0]),
                         target_.name)
      .with_hint("{}; or add `-ccbin {}` to --cc", build_on_the_board, cross_compiler);
}

std::vector<int> Nvcc::capabilities(std::string_view help) const {
  const std::vector<int>& wanted = target_.gpu.capabilities;
  const std::vector<int> known = capabilities_in_help(help);
  if (known.empty()) return wanted;  // The user's command need not be able to say.
  std::vector<int> usable;
  std::ranges::set_intersection(wanted, known, std::back_inserter(usable));
  if (usable == wanted || (!usable.empty() && !needs_every_capability_)) return usable;

  std::vector<int> unknown;
  std::ranges::set_difference(wanted, known, std::back_inserter(unknown));
  throw EnvironmentError("{} cannot compile for {}: it knows {}", version(),
                         spell_capabilities(unknown), spell_capabilities(known))
      .with_hint("{}",
                 is_for_another_machine()
                     ? build_on_the_board
                     : "name another toolkit with --cuda DIR, or other GPUs with --cuda-arch");
}

Toolchain::Words Nvcc::device_flags(const Path& source, const Path& scratch) const {
  const std::string help = try_to_run(nvcc_, {"--help"}).out;
  const std::vector<int> gpus = capabilities(help);
  Words flags = gencode_flags(gpus);
  // A softmax computes its input in each pass. Fused with the subtraction, a product would differ
  // from the one of which the maximum was taken. The routines call fmaf() themselves.
  const auto sets_fusing = [](const std::string& word) { return mentions(word, "-fmad"); };
  if (std::ranges::none_of(nvcc_, sets_fusing)) flags.emplace_back("-fmad=false");
  if (gpus.size() > 1 && mentions(help, "--threads")) append(flags, {"--threads", "0"});

  // The object would name temporary files, and its symbols would hold a hash of the source's path.
  if (!mentions(help, "--keep-dir")) return flags;
  append(flags, {"--keep", "--keep-dir", seen_from(source.parent_path(), scratch)});
  const std::string path_flag = "--orig_src_path_name";
  if (mentions(try_to_run(nvcc_, {"-dryrun", "-c", source}).err, path_flag)) {
    const std::string bare = fmt::format("{}={}", path_flag, source.filename().string());
    append(flags, {"-Xcudafe", bare, "-Xcicc", bare});
  }
  return flags;
}

void Nvcc::link(std::span<const Path> objects, const Words& flags, const Path& output,
                const Path& folder) const {
  Words arguments;
  for (const Path& object : objects) arguments.push_back(seen_from(folder, object));
  append(arguments, flags);
  append(arguments,
         {"--no-device-link", "-Xlinker", "--gc-sections", "-o", seen_from(folder, output)});
  // Symbols are for those who choose the flags. NVIDIA's Python packages have lib for lib64.
  if (!is_users_command_) append(arguments, {"-Xlinker", "-s"});
  if (!is_users_command_ && is_there(toolkit_ / "lib/libcudart_static.a") &&
      !is_for_another_machine())
    arguments.push_back("-L" + (toolkit_ / "lib").string());
  run(nvcc_, arguments, folder);
}

ProcessResult Nvcc::try_to_run(Words command, const Words& arguments, const Path& folder) const {
  append(command, arguments);
  const CacheFolder scratch = cache_.scratch();
  const Path& here = folder.empty() ? scratch.path : folder;
  return run_tool(command,
                  {.folder = here, .environment = {{"TMPDIR", seen_from(here, scratch.path)}}},
                  scratch.path);
}

ProcessResult Nvcc::run(const Words& command, const Words& arguments, const Path& folder) const {
  ProcessResult result = try_to_run(command, arguments, folder);
  if (result.ok()) return result;
  throw_if_starved(command[0], result);
  const std::string message = describe_failure(command[0], result);
  if (is_users_command_) {
    throw EnvironmentError("{}", message)
        .with_hint("for {}, --cc takes nvcc 10.2 or later: check the command, or leave it out",
                   target_.name);
  }
  if (mentions(result.err, ".cu(")) throw InternalError("{}", message);
  throw EnvironmentError("{}", message)
      .with_hint(
          "nvcc needs a g++ that its release knows: choose one with --cc \"nvcc -ccbin g++-12\", "
          "or another toolkit with --cuda DIR");
}

}  // namespace hardtack
