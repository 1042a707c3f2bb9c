#include "run/ssh/invocation.h"

#include <fmt/ranges.h>

#include <csignal>
#include <utility>

#include "run/ssh/connection.h"
#include "support/shell.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

// The shell's own statuses.
constexpr int cannot_execute = 126;
constexpr int not_found = 127;
constexpr int killed = 128;

constexpr std::string_view run_script = R"sh(
scratch=;
trap 'cd /; rm -rf "$scratch"' EXIT;
trap 'exit 1' HUP INT PIPE TERM;
scratch=$(mktemp -d) && cd "$scratch" && cat >.all {unpack} && rm .all || exit {script_failed};
{command} {arguments} || exit;
{fetch} || exit {script_failed}
)sh";

/// A name in a model may hold a newline, which a script cannot. IFS ends with one.
std::string quoted_argument(const std::string& argument) {
  std::vector<std::string> lines = split(argument, '\n');
  for (std::string& line : lines) line = shell_word(line);
  return fmt::to_string(fmt::join(lines, R"sh("${IFS#??}")sh"));
}

}  // namespace

std::string join_files(const fs::path& folder, const std::vector<fs::path>& names,
                       const fs::path& joined) {
  AtomicFile all(joined);
  std::string commands;
  std::size_t offset = 0;
  for (const fs::path& name : names) {
    const MappedFile file(folder / name);
    all.write(file.bytes());
    commands += fmt::format(" && tail -c +{} .all | head -c {} >{}", offset + 1, file.size(),
                            shell_word(name.string()));
    offset += file.size();
  }
  all.commit();
  return commands;
}

RemoteInvocation::RemoteInvocation(const Invocation& invocation, std::string_view command)
    : invocation_(invocation) {
  std::vector<std::string> words;
  words.reserve(invocation.arguments.size());
  for (const std::string& argument : invocation.arguments)
    words.push_back(quoted_argument(argument));
  const std::string& output = invocation.output;
  script_ = fmt::format(
      run_script, fmt::arg("script_failed", script_failed),
      fmt::arg("unpack", join_files(invocation.folder, files_under(invocation.folder), input())),
      fmt::arg("command", command), fmt::arg("arguments", fmt::to_string(fmt::join(words, " "))),
      fmt::arg("fetch", output.empty() ? "true" : "cat " + shell_word(output)));
}

ProcessResult RemoteInvocation::finish(ProcessResult result, std::string_view url,
                                       std::string_view cure) const {
  if (result.status == script_failed) {
    throw EnvironmentError("cannot pass files to and from {}: {}", url, failure_reason(result))
        .with_hint("check that its /tmp has room");
  }
  if (result.status == cannot_execute || result.status == not_found) {
    throw EnvironmentError("cannot start the executable on {}: {}", url, failure_reason(result))
        .with_hint("{}", cure);
  }
  if (result.status > killed && result.status < killed + NSIG)
    result.signal = result.status - killed;
  if (result.ok() && !invocation_.output.empty()) {
    write_file(invocation_.folder / invocation_.output, std::exchange(result.out, {}));
  }
  return result;
}

}  // namespace hardtack
