#include "run/ssh/device.h"

#include <fmt/ranges.h>

#include <functional>
#include <utility>

#include "package/program_sources.h"
#include "run/program_runner.h"
#include "run/ssh/invocation.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/sha256.h"
#include "support/shell.h"
#include "support/text.h"
#include "toolchain/cuda_toolkit.h"
#include "toolchain/tools.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

/// A status of the script, which the executable never has.
constexpr int not_uploaded = 100;

constexpr std::string_view lack_of_room = "make room in its ~/.cache, or set XDG_CACHE_HOME there";

/// The folder of executables, each named by its hash. Whatever `$scratch` names goes at the end.
constexpr std::string_view prologue = R"sh(
umask 077;
programs="${XDG_CACHE_HOME:-$HOME/.cache}/hardtack/programs";
scratch=;
trap 'cd /; rm -rf "$scratch"' EXIT;
trap 'exit 1' HUP INT PIPE TERM;
)sh";

/// Only the four executables that were used last are kept.
constexpr std::string_view make_room = R"sh(
mkdir -p "$programs" && cd "$programs" || exit;
ls -t | tail -n +4 | while read -r old; do rm -f "./$old"; done;
scratch="$programs/.part$$";
)sh";

/// A connection that breaks looks like the end of the file, so the size is checked.
constexpr std::string_view upload_script = R"sh(
cat >"$scratch" && [ $(wc -c <"$scratch") -eq {bytes} ] && chmod 700 "$scratch" &&
  mv -f "$scratch" {hash}
)sh";

constexpr std::string_view build_script = R"sh(
mkdir -p "$scratch/{subfolder}" && cd "$scratch" && cat >.all &&
  [ $(wc -c <.all) -eq {bytes} ] {unpack} && rm .all || exit {script_failed};
make -s -j4 {arguments} && mv -f {name} "$programs/{hash}"
)sh";

constexpr std::string_view find_script = R"sh(
program="$programs/{hash}";
[ -f "$program" ] && [ $(wc -c <"$program") {size_test} ] || exit {not_uploaded};
touch "$program";
)sh";

[[noreturn]] void fail(const SshHost& host, std::string_view action, const ProcessResult& result,
                       std::string_view cure) {
  throw EnvironmentError("cannot {} {}: {}", action, host.url(), failure_reason(result))
      .with_hint("{}", cure);
}

/// An executable as a device keeps it.
struct RemoteProgram {
  std::string hash;
  std::string size_test;  ///< What `test` finds of the size of a whole one.
  std::function<void()> install;
};

RemoteProgram copy_of(const fs::path& executable, const SshHost& host) {
  const std::string hash = sha256_of_file(executable);
  const std::uintmax_t bytes = fs::file_size(executable);
  const auto upload = [=] {
    const Progress progress("Copying the executable to " + host.url());
    const std::string script =
        fmt::format(upload_script, fmt::arg("hash", hash), fmt::arg("bytes", bytes));
    const ProcessResult result =
        host.run(fmt::format("{}{}{}", prologue, make_room, script), executable);
    if (!result.ok()) fail(host, "copy the executable to", result, lack_of_room);
  };
  return {hash, fmt::format("-eq {}", bytes), upload};
}

/// Empty unless the model was built as source.
std::vector<fs::path> source_files(const Built& built) {
  const Manifest manifest = read_manifest(built.folder);
  for (const ManifestPackage& package : manifest.packages) {
    if (package.kind == "source" && package.name == built.model.name)
      return {package.files.begin(), package.files.end()};
  }
  return {};
}

void build_there(const Built& built, const std::string& hash, const SshHost& host) {
  const Progress progress(fmt::format("Compiling {} on {}", built.model.name, host.url()));
  const TempFolder work;
  const fs::path joined = work.path() / "sources";
  const std::string unpack = join_files(built.folder, source_files(built), joined);
  const std::string name = shell_word(built.model.name);
  const std::string& nvcc = built.model.options.cc;
  const std::string script = fmt::format(
      build_script, fmt::arg("subfolder", program_folder), fmt::arg("bytes", fs::file_size(joined)),
      fmt::arg("unpack", unpack), fmt::arg("script_failed", script_failed),
      fmt::arg("arguments", nvcc.empty() ? name : name + " " + shell_word("NVCC=" + nvcc)),
      fmt::arg("name", name), fmt::arg("hash", hash));
  const ProcessResult result = host.run(fmt::format("{}{}{}", prologue, make_room, script), joined);
  if (result.ok()) return;
  if (result.status == script_failed) fail(host, "copy the source to", result, lack_of_room);
  throw EnvironmentError("cannot compile {} on {}: {}", built.model.name, host.url(),
                         describe_failure("make", result))
      .with_hint("it needs make, g++ and an nvcc that knows {}: JetPack has them all",
                 spell_capabilities(built.model.options.cuda_arch));
}

/// The device compiles it with its own nvcc, which suits its driver.
RemoteProgram made_from_source(const Built& built, const SshHost& host) {
  std::string contents = built.model.options.cc;
  for (const fs::path& file : source_files(built)) contents += sha256_of_file(built.folder / file);
  const std::string hash = sha256(contents);
  return {hash, "-gt 0", [=] { build_there(built, hash, host); }};
}

/// One invocation on a device. It takes one round trip, once the executable is there.
ProcessResult run_there(const SshHost& host, const RemoteProgram& program,
                        const Invocation& invocation) {
  const RemoteInvocation remote(invocation, R"sh("$program")sh");
  const std::string script = std::string(prologue) +
                             fmt::format(find_script, fmt::arg("hash", program.hash),
                                         fmt::arg("size_test", program.size_test),
                                         fmt::arg("not_uploaded", not_uploaded)) +
                             remote.script();
  ProcessResult result = host.run(script, remote.input());
  if (result.status == not_uploaded) {
    program.install();
    result = host.run(script, remote.input());
  }
  if (result.status == not_uploaded) fail(host, "keep the executable on", result, lack_of_room);
  return remote.finish(std::move(result), host.url(),
                       "leave out -t, to build for that very machine");
}

ProbedDevice probe(const SshHost& host) {
  const Progress progress("Asking " + host.url() + " for its processor");
  const std::string text = host.run(probe_script()).out;
  try {
    return read_probe(text);
  } catch (Error& error) {
    error.add_context(host.url());
    throw;
  }
}

}  // namespace

Device::Device(SshHost host) : host_(std::move(host)), probe_(probe(host_)) {
  probe_.target.name = host_.target_name();
  probe_.target.alias = {};
}

void Device::check_runs(const Target& target) const {
  if (target.architecture.platform == Platform::cuda) return;  // It is compiled there.
  if (target.architecture.platform != Platform::linux_kernel) {
    throw UserError("--on runs Linux executables, and {} has none", target.name)
        .with_hint("leave out --on");
  }
  // Executables are static, so they need only a kernel that takes them.
  const std::string_view wanted = target.architecture.name;
  if (wanted == probe_.kernel || (wanted == "arm" && probe_.kernel == "aarch64")) return;
  throw UserError("code for {} ({}) cannot run on {}, which is {} ({})", target.name, wanted,
                  host_.url(), probe_.kernel, probe_.target.cpu)
      .with_hint("build for that machine, with -t {}", host_.url());
}

Place Device::place() const {
  const Location location{.name = host_.url()};
  const auto open = [location, host = host_](const Built& built) {
    const bool has_source = !built.model.options.cuda_arch.empty() && !source_files(built).empty();
    const fs::path path = has_source ? built.folder : built.executable();
    const RemoteProgram program = has_source ? made_from_source(built, host) : copy_of(path, host);
    return program_runner(built, path, location, [host, program](const Invocation& invocation) {
      return run_there(host, program, invocation);
    });
  };
  const auto fit = [](BuildOptions& options) {
    if (options.target.architecture.platform == Platform::cuda) options.kinds = {"source"};
  };
  return {location, open, fit};
}

}  // namespace hardtack
