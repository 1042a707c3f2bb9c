// What processor another machine has.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "target/target.h"

namespace hardtack {

/// A shell script that describes the machine where it runs, in lines of "KEY: VALUE".
std::string_view probe_script();

struct ProbedDevice {
  /// The nearest row of the table, with the machine's own caches. It still has the row's name.
  Target target;
  /// The architecture of the kernel, which may be wider than that of the system's programs.
  std::string_view kernel;
  /// Those that every core has, as /proc/cpuinfo names them.
  std::set<std::string> features;
};

/// Reads what the script printed. Throws UserError if no target suits the machine.
ProbedDevice read_probe(std::string_view text);

}  // namespace hardtack
