#include "import/paddle/operators/listed_tensor.h"

#include "ops/shapes.h"

namespace hardtack::paddle {

Value listed_tensor(Builder& b, NodeView& node, DType dtype) {
  Tensor elements(dtype, {0});
  // Before Paddle 3, each type has an attribute of its own, and the others are empty.
  for (const char* name :
       {"values", "bool_values", "fp32_values", "fp64_values", "int32_values", "int64_values"}) {
    const Reals reals = node.reals(name);
    if (reals.empty()) continue;
    // A double would lose the low bits of a large integer. PIR has lost them already.
    const bool is_exact = dtype == DType::i64 && node.is_legacy();
    elements = is_exact ? Tensor::from_integers(dtype, {std::ssize(reals)}, node.integers(name))
                        : Tensor::from_doubles(dtype, {std::ssize(reals)}, reals);
  }
  return reshape_to(b, b.constant(std::move(elements)), node.integer_vector("shape"), false);
}

}  // namespace hardtack::paddle
