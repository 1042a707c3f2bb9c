#pragma once

#include <map>
#include <set>
#include <string>

#include "kernel/c_writer.h"
#include "kernel/dialect.h"
#include "kernel/kernel.h"

namespace hardtack::kernel {

/// What the printed parts of one function have in common.
class FunctionScope {
 public:
  explicit FunctionScope(const Dialect& dialect = standard_c()) : dialect_(&dialect) {
    include(dialect.base_header);
  }

  const Dialect& dialect() const { return *dialect_; }

  /// Gives a symbol that the function itself defines its name.
  void name_local(const Dim& symbol, std::string name) { locals_[symbol] = std::move(name); }

  /// Whatever in it depends on no local becomes one of sizes().
  std::string print(const Dim& dim, bool is_wide = false);

  /// What the caller passes, as n0, n1 and so on.
  const std::vector<Dim>& sizes() const { return sizes_; }
  static std::string size_name(std::size_t position) { return fmt::format("n{}", position); }

  void include(std::string_view runtime_header);
  const std::set<std::string>& headers() const { return headers_; }

 private:
  const Dialect* dialect_;
  std::map<Dim, std::string> locals_;
  std::vector<Dim> sizes_;
  std::set<std::string> headers_;
};

/// Writes a kernel's statements in the scope's dialect. `arrays` names its arrays.
void print_body(const Kernel& kernel, const std::vector<std::string>& arrays, FunctionScope& scope,
                CWriter& out);

/// The same for an epilogue, whose lanes run along `column`. It uses `value` and `count`.
void print_epilogue(const Kernel& kernel, const Dim& column, const std::vector<std::string>& arrays,
                    FunctionScope& scope, CWriter& out);

}  // namespace hardtack::kernel
