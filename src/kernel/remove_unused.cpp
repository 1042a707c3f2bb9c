#include <set>

#include "kernel/transforms.h"

namespace hardtack::kernel {
namespace {

/// Goes backwards, so that it has met a statement's users before the statement.
class Sweep {
 public:
  explicit Sweep(Kernel& kernel) : kernel_(kernel) {}

  void sweep(Block& block) {
    Block kept;
    for (auto ref = block.rbegin(); ref != block.rend(); ++ref) {
      if (auto* loop = kernel_[*ref].as<Loop>()) sweep(loop->body);
      if (!is_needed(*ref)) continue;
      kept.push_back(*ref);
      const Statement& statement = kernel_[*ref];
      values_.insert(statement.operands.begin(), statement.operands.end());
      for (const Dim& dim : dims_of(statement)) {
        for (const Dim& symbol : dim.symbols()) symbols_.insert(symbol);
      }
    }
    block.assign(kept.rbegin(), kept.rend());
  }

 private:
  bool is_needed(Ref ref) const {
    const Statement& statement = kernel_[ref];
    if (statement.as<Store>() || statement.as<Sort>()) return true;
    if (statement.as<StoreInOrder>() || statement.as<Leave>()) return true;
    if (statement.as<Accumulate>() || statement.as<Share>())
      return values_.contains(statement.operands[0]);
    if (const auto* loop = statement.as<Loop>()) return !loop->body.empty();
    if (const auto* let = statement.as<Let>()) return symbols_.contains(let->symbol);
    if (const auto* choose = statement.as<Choose>()) return symbols_.contains(choose->symbol);
    return values_.contains(ref);
  }

  Kernel& kernel_;
  std::set<Ref> values_;
  std::set<Dim> symbols_;
};

}  // namespace

void remove_unused(Kernel& kernel) { Sweep(kernel).sweep(kernel.body); }

}  // namespace hardtack::kernel
