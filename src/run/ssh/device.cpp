#include "run/ssh/device.h"

#include <fmt/ranges.h>

#include <csignal>
#include <utility>

#include "run/program_runner.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/sha256.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

// Statuses of the scripts. The executable has none of them.
constexpr int not_uploaded = 100;
constexpr int script_failed = 101;
constexpr int cannot_execute = 126;
constexpr int not_found = 127;
constexpr int killed = 128;

/// The folder of executables, each named by its hash. Whatever `$scratch` names goes at the end.
constexpr std::string_view prologue = R"sh(
umask 077;
programs="${XDG_CACHE_HOME:-$HOME/.cache}/hardtack/programs";
scratch=;
trap 'cd /; rm -rf "$scratch"' EXIT;
trap 'exit 1' HUP INT PIPE TERM;
)sh";

/// A connection that breaks looks like the end of the file, so the size is checked. Only the four
/// executables that were used last are kept.
constexpr std::string_view upload_script = R"sh(
mkdir -p "$programs" && cd "$programs" || exit;
ls -t | tail -n +4 | while read -r old; do rm -f "./$old"; done;
scratch="$programs/.part$$";
cat >"$scratch" && [ $(wc -c <"$scratch") -eq {bytes} ] && chmod 700 "$scratch" &&
  mv -f "$scratch" {hash}
)sh";

constexpr std::string_view run_script = R"sh(
program="$programs/{hash}";
[ -f "$program" ] && [ $(wc -c <"$program") -eq {bytes} ] || exit {not_uploaded};
touch "$program";
scratch=$(mktemp -d) && cd "$scratch" && cat >.all {unpack} && rm .all || exit {script_failed};
"$program" {arguments} || exit;
{fetch} || exit {script_failed}
)sh";

/// Joins the files of a folder into one. Gives the commands that part `.all` into them again.
std::string join_files(const fs::path& folder, const fs::path& joined) {
  AtomicFile all(joined);
  std::string commands;
  std::size_t offset = 0;
  for (const fs::path& name : files_under(folder)) {
    const MappedFile file(folder / name);
    all.write(file.bytes());
    commands += fmt::format(" && tail -c +{} .all | head -c {} >{}", offset + 1, file.size(),
                            shell_word(name.string()));
    offset += file.size();
  }
  all.commit();
  return commands;
}

/// One invocation on a device. It takes one round trip, once the executable is there.
class RemoteRun {
 public:
  RemoteRun(const SshHost& host, const Invocation& invocation)
      : host_(host),
        invocation_(invocation),
        hash_(sha256_of_file(invocation.executable)),
        bytes_(fs::file_size(invocation.executable)) {}

  ProcessResult finish() const {
    ProcessResult result = run();
    if (result.status == not_uploaded) {
      upload();
      result = run();
    }
    if (result.status == not_uploaded || result.status == script_failed) {
      fail("pass files to and from", result, "check that its /tmp has room");
    }
    if (result.status == cannot_execute || result.status == not_found) {
      fail("start the executable on", result, "leave out -t, to build for that very machine");
    }
    if (result.status > killed && result.status < killed + NSIG)
      result.signal = result.status - killed;
    if (result.ok() && !invocation_.output.empty()) {
      write_file(invocation_.folder / invocation_.output, std::exchange(result.out, {}));
    }
    return result;
  }

 private:
  ProcessResult run() const {
    const TempFolder work;
    const fs::path joined = work.path() / "inputs";
    std::vector<std::string> words;
    words.reserve(invocation_.arguments.size());
    for (const std::string& argument : invocation_.arguments) words.push_back(quoted(argument));
    const std::string& output = invocation_.output;
    const std::string script = fmt::format(
        run_script, fmt::arg("hash", hash_), fmt::arg("bytes", bytes_),
        fmt::arg("not_uploaded", not_uploaded), fmt::arg("script_failed", script_failed),
        fmt::arg("unpack", join_files(invocation_.folder, joined)),
        fmt::arg("arguments", fmt::to_string(fmt::join(words, " "))),
        fmt::arg("fetch", output.empty() ? "true" : "cat " + shell_word(output)));
    return host_.run(std::string(prologue) + script, joined);
  }

  /// A name in a model may hold a newline, which a script cannot. IFS ends with one.
  static std::string quoted(const std::string& argument) {
    std::vector<std::string> lines = split(argument, '\n');
    for (std::string& line : lines) line = shell_word(line);
    return fmt::to_string(fmt::join(lines, R"sh("${IFS#??}")sh"));
  }

  void upload() const {
    const Progress progress("Copying the executable to " + host_.url());
    const std::string script =
        fmt::format(upload_script, fmt::arg("hash", hash_), fmt::arg("bytes", bytes_));
    const ProcessResult result = host_.run(std::string(prologue) + script, invocation_.executable);
    if (result.ok()) return;
    fail("copy the executable to", result,
         "make room in its ~/.cache, or set XDG_CACHE_HOME there");
  }

  [[noreturn]] void fail(std::string_view action, const ProcessResult& result,
                         std::string_view cure) const {
    throw EnvironmentError("cannot {} {}: {}", action, host_.url(), failure_reason(result))
        .with_hint("{}", cure);
  }

  const SshHost& host_;
  const Invocation& invocation_;
  std::string hash_;
  std::uintmax_t bytes_;
};

Probe probe(const SshHost& host) {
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
  return program_place({.name = host_.url()}, [host = host_](const Invocation& invocation) {
    return RemoteRun(host, invocation).finish();
  });
}

}  // namespace hardtack
