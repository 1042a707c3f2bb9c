#include "kernel/builder.h"

#include "kernel/transforms.h"

namespace hardtack::kernel {

KernelBuilder::KernelBuilder() : scopes_(1) {}

Kernel KernelBuilder::finish() && {
  kernel_.body = std::move(scopes_[outermost].loop.body);
  remove_unused(kernel_);
  return std::move(kernel_);
}

int KernelBuilder::add_array(Array array) {
  kernel_.arrays.push_back(array);
  return static_cast<int>(kernel_.arrays.size()) - 1;
}

Ref KernelBuilder::add(Statement statement) {
  Scope scope = scope_of(dims_of(std::as_const(statement)));
  for (const Ref operand : statement.operands) {
    scope = inner_of(scope, scope_of_statement_[operand]);
  }
  return add_in(scope, std::move(statement));
}

Ref KernelBuilder::add_in(Scope scope, Statement statement) {
  if (const auto* choose = statement.as<Choose>()) scope_of_symbol_[choose->symbol] = scope;
  const Ref ref = kernel_.add(std::move(statement));
  scope_of_statement_.push_back(scope);
  scopes_[scope].loop.body.push_back(ref);
  return ref;
}

KernelBuilder::Scope KernelBuilder::open(Scope parent, const std::vector<Range>& ranges,
                                         bool parallel) {
  for (const Range& range : ranges) {
    scopes_.push_back(
        {parent, scopes_[parent].depth + 1, {range.index, range.begin, range.end, {}, parallel}});
    parent = static_cast<Scope>(scopes_.size()) - 1;
    scope_of_symbol_[range.index] = parent;
  }
  return parent;
}

void KernelBuilder::close(Scope innermost, Scope parent) {
  for (Scope scope = innermost; scope != parent; scope = scopes_[scope].parent) {
    add_in(scopes_[scope].parent, {std::move(scopes_[scope].loop)});
  }
}

KernelBuilder::Scope KernelBuilder::scope_of(const std::vector<Dim>& dims) const {
  Scope scope = outermost;
  for (const Dim& dim : dims) {
    for (const Dim& symbol : dim.symbols()) {
      const auto found = scope_of_symbol_.find(symbol);
      if (found != scope_of_symbol_.end()) scope = inner_of(scope, found->second);
    }
  }
  return scope;
}

std::vector<Range> ranges_over(const Index& index) {
  std::vector<Range> ranges;
  for (const Dim& symbol : index) {
    if (symbol != 0) ranges.push_back({symbol, 0, *symbol.as_atom()->extent});
  }
  return ranges;
}

}  // namespace hardtack::kernel
