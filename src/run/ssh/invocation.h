// One start of an executable on another machine, with its files, in one round trip.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "run/program_runner.h"
#include "support/files.h"

namespace hardtack {

/// The status of a script that could not pass its files on. No executable of ours has it.
inline constexpr int script_failed = 101;

/// Joins files of a folder into one. Gives the commands that part `.all` into them again.
std::string join_files(const std::filesystem::path& folder,
                       const std::vector<std::filesystem::path>& names,
                       const std::filesystem::path& joined);

class RemoteInvocation {
 public:
  /// `command` is the text in a shell that starts the executable. The arguments follow it.
  RemoteInvocation(const Invocation& invocation, std::string_view command);

  /// It must be given input() as its standard input.
  const std::string& script() const { return script_; }
  std::filesystem::path input() const { return work_.path() / "inputs"; }

  /// Makes the script's result that of the executable, and writes the output file. Throws
  /// EnvironmentError if the executable did not start, and then `cure` is the hint.
  ProcessResult finish(ProcessResult result, std::string_view url, std::string_view cure) const;

 private:
  Invocation invocation_;
  TempFolder work_;
  std::string script_;
};

}  // namespace hardtack
