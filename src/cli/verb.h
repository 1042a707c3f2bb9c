// A verb describes its flags as data, so that only command_line.cpp has to compile CLI11.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hardtack::cli {

/// Where a flag's value goes. The type decides what is accepted: an int is at least 1, and no
/// number is negative. A vector collects the values of a flag that is repeated.
using Destination = std::variant<bool*, int*, std::uint64_t*, std::optional<double>*, std::string*,
                                 std::vector<std::string>*>;

struct Flag {
  /// "-o,--output". Without a dash it is positional, and required unless `value` begins with "[".
  std::string_view names;
  std::string_view value;  ///< For --help. If it ends with "...", one flag takes several values.
  std::string_view help;
  Destination destination;
};

using Flags = std::vector<Flag>;

struct Verb {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  std::vector<Flags> flags;  ///< In groups, since verbs share some.
  /// Called once the destinations are filled, which it keeps alive. Gives the exit status.
  std::function<int()> run;
};

Verb build_verb();
Verb run_verb();
Verb verify_verb();
Verb bench_verb();
Verb inspect_verb();
Verb link_verb();
Verb deploy_verb();
Verb localnet_verb();
Verb targets_verb();
Verb completion_verb();

}  // namespace hardtack::cli
