// Child processes. Arguments go to the program as they are: no shell ever sees them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hardtack {

struct ProcessOptions {
  std::filesystem::path folder;  ///< The working directory; empty for ours.
  std::vector<std::pair<std::string, std::string>> environment;  ///< Set on top of ours.
  std::filesystem::path input;   ///< The file that is its standard input; empty for none.
  bool shares_terminal = false;  ///< Its standard input and error are ours.
};

struct ProcessResult {
  int status = 0;  ///< The exit status, or 128 plus the signal.
  int signal = 0;  ///< What killed it, or 0.
  std::string out;
  std::string err;

  bool ok() const { return status == 0; }
  /// "exited with status 1", "was killed by signal 11 (Segmentation fault)".
  std::string ending() const;
};

/// Runs a program to its end, and captures what it prints. Throws EnvironmentError
/// if it is missing or cannot start.
ProcessResult run_process(const std::vector<std::string>& argv, const ProcessOptions& options = {});

/// The absolute path of a program. A name without a slash is looked for on PATH.
std::optional<std::filesystem::path> find_program(std::string_view name);

/// Splits a command into words at spaces, minding quotes and backslashes. Nothing is expanded.
/// The path of a program is one word, whatever it holds.
std::vector<std::string> split_command(std::string_view command);

}  // namespace hardtack
