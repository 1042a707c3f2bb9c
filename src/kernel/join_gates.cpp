#include <algorithm>

#include "kernel/transforms.h"

namespace hardtack::kernel {
namespace {

bool applies(const Statement& statement, ScalarOp function) {
  const auto* apply = statement.as<Apply>();
  return apply != nullptr && apply->function == function;
}

/// Whether x is y, or y times a constant.
bool is_multiple(const Kernel& kernel, Ref x, Ref y) {
  if (x == y) return true;
  const auto is_y_or_constant = [&](Ref ref) { return ref == y || kernel[ref].as<Literal>(); };
  return applies(kernel[x], ScalarOp::mul) &&
         std::ranges::all_of(kernel[x].operands, is_y_or_constant);
}

}  // namespace

void join_gates(Kernel& kernel) {
  bool joined = false;
  for (const Ref ref : flatten(kernel, kernel.body)) {
    Statement& product = kernel[ref];
    if (!product.varying || !applies(product, ScalarOp::mul)) continue;
    for (const int side : {0, 1}) {
      const Ref y = product.operands[side];
      const Statement& factor = kernel[product.operands[1 - side]];
      if (!applies(factor, ScalarOp::sigmoid) || !is_multiple(kernel, factor.operands[0], y))
        continue;
      product.op = Gate{};
      product.operands = {y, factor.operands[0]};
      joined = true;
      break;
    }
  }
  if (joined) remove_unused(kernel);
}

}  // namespace hardtack::kernel
