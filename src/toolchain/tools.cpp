#include "toolchain/tools.h"

#include <algorithm>
#include <csignal>
#include <cstdint>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack {

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string command_identity(const std::vector<std::string>& command) {
  std::string identity;
  for (const std::string& word : command) {  // In "ccache gcc", both are programs.
    const auto program = word.starts_with('-') ? std::nullopt : find_program(word);
    identity += fmt::format("{}\n{}\n", word, program ? file_stamp(*program) : "");
  }
  return identity;
}

std::string describe_failure(const std::string& program, const ProcessResult& result) {
  constexpr std::size_t max_quoted_lines = 20;
  std::string message = fmt::format("{} {}", printable(program), result.ending());
  std::vector<std::string> lines = split(result.err + result.out, '\n');
  std::erase(lines, "");
  lines.resize(std::min(lines.size(), max_quoted_lines));
  for (const std::string& line : lines) message += "\n  " + printable(line);
  return message;
}

ProcessResult run_tool(const std::vector<std::string>& command, const ProcessOptions& options,
                       const std::filesystem::path& scratch) {
  ProcessResult result = run_process(command, options);
  if (result.ok()) return result;
  // The tool may have removed a draft as it ended.
  constexpr std::uintmax_t least_room = 1 << 20;
  std::error_code unknown;
  const std::uintmax_t room = std::filesystem::space(scratch, unknown).available;
  if (!unknown && room < least_room) result.err.insert(0, "No space left on the cache's disk\n");
  return result;
}

void throw_if_starved(const std::string& program, const ProcessResult& result) {
  const auto mentions = [&](std::string_view text) {
    return result.err.find(text) != std::string::npos;
  };
  if (mentions("No space left") || mentions("NoSpaceLeft") || result.signal == SIGXFSZ) {
    throw EnvironmentError("{}", describe_failure(program, result))
        .with_hint("free some space, or move the cache with HARDTACK_CACHE");
  }
  if (result.signal == SIGKILL) {
    throw EnvironmentError("{}", describe_failure(program, result))
        .with_hint("the machine may be out of memory");
  }
}

}  // namespace hardtack
