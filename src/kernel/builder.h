#pragma once

#include <map>
#include <vector>

#include "kernel/index_map.h"
#include "kernel/kernel.h"

namespace hardtack::kernel {

/// Makes a kernel. Each statement goes into the outermost loop that has what it needs, so nothing
/// is computed more often than it changes: that is what makes a softmax three passes over a row.
class KernelBuilder {
 public:
  /// The body of a loop, or the kernel's own.
  using Scope = int;
  static constexpr Scope outermost = 0;

  KernelBuilder();

  /// Drops what nothing uses.
  Kernel finish() &&;

  int add_array(Array array);

  /// Adds a statement that has no effect, as far out as it can go.
  Ref add(Statement statement);
  Ref add_in(Scope scope, Statement statement);

  /// Opens loops one inside the other and gives the innermost body. They take their place in
  /// `parent` when they are closed, and so after whatever was hoisted out of them.
  Scope open(Scope parent, const std::vector<Range>& ranges, bool parallel);
  void close(Scope innermost, Scope parent);

  /// The outermost scope in which all of them are known.
  Scope scope_of(const std::vector<Dim>& dims) const;

  const Statement& operator[](Ref ref) const { return kernel_[ref]; }

 private:
  struct ScopeState {
    Scope parent = outermost;
    int depth = 0;
    Loop loop;
  };

  Scope inner_of(Scope a, Scope b) const { return scopes_[a].depth < scopes_[b].depth ? b : a; }

  Kernel kernel_;
  std::vector<ScopeState> scopes_;
  std::vector<Scope> scope_of_statement_;
  std::map<Dim, Scope> scope_of_symbol_;
};

/// A whole loop for each symbol of a fresh_index().
std::vector<Range> ranges_over(const Index& index);

}  // namespace hardtack::kernel
