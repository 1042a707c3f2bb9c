// Scripts on another machine, through the user's own ssh and its configuration.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/process.h"

namespace hardtack {

bool is_ssh_url(std::string_view text);

/// The last line that a failed command printed on stderr, or else how it ended.
std::string failure_reason(const ProcessResult& result);

/// The one command that ssh is given, for the host's `sh` to run a script.
std::string script_command(std::string_view script);

/// The script's own status and output, out of those of an ssh that ran script_command(). Throws
/// EnvironmentError, with the hint, if the script did not run to its end.
ProcessResult script_result(ProcessResult ssh, std::string_view url, std::string_view hint);

class SshHost {
 public:
  /// Reads ssh://[USER@]HOST[:PORT], and throws UserError for anything else. Nothing connects yet.
  explicit SshHost(std::string_view url);

  const std::string& url() const { return url_; }
  /// "ssh-HOST" or "ssh-HOST-PORT", which is safe as the name of a folder.
  std::string target_name() const;

  /// Runs a script in the host's `sh`, with the file `input` as its standard input. The result has
  /// the script's own status and output. Throws EnvironmentError if it did not run to its end.
  ///
  /// Newlines in the script become spaces, as not every login shell can quote one.
  ProcessResult run(std::string_view script, const std::filesystem::path& input = {}) const;

 private:
  std::vector<std::string> ssh_command() const;

  std::string url_;
  std::string user_;
  std::string host_;
  std::string port_;
};

}  // namespace hardtack
