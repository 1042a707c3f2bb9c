// The functions that a model's kernels become, in C or in CUDA.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "kernel/dialect.h"
#include "kernel/print_c.h"

namespace hardtack::lowering {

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

/// Keeps one copy of the functions that come out the same.
class Functions {
 public:
  /// Adds a function in whose text @ stands for its name, and gives its place.
  int add(Function function, const std::set<std::string>& headers);
  /// Takes back one launch. A function that has none left keeps its place, and is not printed.
  void withdraw(int function) { --functions_[function].launches; }

  const std::vector<Function>& all() const { return functions_; }
  /// The files of runtime/ that they need.
  const std::set<std::string>& headers() const { return headers_; }

  /// All of them, each under a comment that names its nodes.
  std::string print() const;

 private:
  std::vector<Function> functions_;
  std::map<std::string, int> by_text_;
  std::set<std::string> headers_;
};

/// The arguments of one function: a pointer for each of its kernel's arrays, and then its sizes.
class Arguments {
 public:
  explicit Arguments(const kernel::Kernel& kernel);

  /// Defines @_args, which ends with the declarations in `more`.
  void print_type(const kernel::FunctionScope& scope, const std::vector<std::string>& more,
                  kernel::CWriter& out) const;

  /// A local for each argument that `code` uses, which tells the compiler that stores leave the
  /// arguments alone. `from` is "args->" or "args.".
  void print_locals(const kernel::FunctionScope& scope, std::string_view from,
                    std::string_view code, kernel::CWriter& out) const;

  std::vector<std::string> pointers;

 private:
  std::string pointer_type(std::size_t position, const kernel::Dialect& dialect) const;

  std::vector<kernel::Array> arrays_;
};

}  // namespace hardtack::lowering
