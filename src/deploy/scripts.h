// Calls the shell functions of runtime/deploy/ on a host. They travel on standard input with their
// variables, so no command line shows a secret, and nothing has to be installed first.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "deploy/host.h"
#include "deploy/steps.h"

namespace hardtack {

/// The values are any text. For a flag, the empty one is false.
using Variables = std::map<std::string, std::string>;

/// Lines of shell that set the variables, with no newline after the last.
std::string assignments(const Variables& variables);

struct Script {
  std::vector<std::string_view> files;  ///< Besides common.sh: "lock" is runtime/deploy/lock.sh.
  Variables variables;
  std::string_view function;
  bool needs_sudo = false;

  std::string text() const;
};

/// What a script told, by key. A key that was told several times has all those lines.
class Answers {
 public:
  void add(const std::string& key, std::string_view line);
  /// Empty if it was not told.
  std::string operator[](const std::string& key) const;

 private:
  std::map<std::string, std::string> told_;
};

/// Adds the script's steps to `steps`. Throws EnvironmentError if it failed.
Answers run_script(const Host& host, const Script& script, Steps& steps);

}  // namespace hardtack
