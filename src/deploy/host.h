// A Linux machine that a deployment goes to, however it is reached.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/process.h"

namespace hardtack {

class Host {
 public:
  virtual ~Host() = default;

  /// As the user wrote it, for messages.
  virtual const std::string& url() const = 0;

  /// Runs a script in the host's `sh`, as SshHost::run() does. A way that ends in ssh can be made
  /// of script_command() and script_result().
  virtual ProcessResult run(std::string_view script, const std::filesystem::path& input) const = 0;

  /// Copies a file to `path`, which is absolute, is in a folder that exists, and may hold any
  /// character but a newline. The caller checks the hash. Unless overridden, it goes through run().
  virtual void upload(const std::filesystem::path& file, const std::string& path) const;
};

}  // namespace hardtack
