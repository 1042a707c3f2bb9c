// The C functions that a model's kernels become.
#pragma once

#include <map>
#include <set>

#include "backend/cpu/routine_calls.h"
#include "kernel/transforms.h"

namespace hardtack::cpu {

struct Function {
  std::string name;
  std::string kind;
  std::vector<std::string> pointers;  ///< The names of the pointers among its arguments.
  std::string text;                   ///< With its type of arguments, NAME_args.
  Origin origin;                      ///< Of its first launch.
  int launches = 0;
};

/// A function, and the sizes that one launch passes to it.
struct Instance {
  int function = 0;
  std::vector<Dim> sizes;
};

/// Prints kernels, keeping one copy of those that come out the same.
class Functions {
 public:
  Instance add_loops(std::string_view kind, const kernel::Kernel& kernel,
                     const kernel::Tiling& tiling, const Origin& origin);

  /// The epilogue's first arrays are the routine's operands.
  Instance add_routine(const RoutineCall& call, const kernel::Kernel& epilogue,
                       const Origin& origin);

  /// Adds a function in whose text @ stands for its name, and gives its place.
  int add_printed(Function function, std::string header);

  const std::vector<Function>& all() const { return functions_; }
  /// The files of runtime/ that they need.
  const std::set<std::string>& headers() const { return headers_; }

 private:
  int add(Function function);

  std::vector<Function> functions_;
  std::map<std::string, int> by_text_;
  std::set<std::string> headers_;
};

}  // namespace hardtack::cpu
