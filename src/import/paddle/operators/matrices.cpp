#include "ops/matrices.h"

#include "import/paddle/operators.h"
#include "ops/arithmetic.h"

namespace hardtack::paddle {
namespace {

Values lower_matmul(Builder& b, NodeView& node) {
  const auto operand = [&](std::string_view slot, const Names& is_transposed) {
    const Value x = node.input(slot);
    return node.flag(is_transposed) && x.rank() > 1 ? transpose_matrices(b, x) : x;
  };
  const Value left = operand("X", {"trans_x", "transpose_x", "transpose_X"});
  const Value right = operand("Y", {"trans_y", "transpose_y", "transpose_Y"});
  return {scale(b, matrix_product(b, left, right), node.real("alpha", 1))};
}

}  // namespace

OperatorTable matrix_operators() {
  return {
      {"matmul matmul_v2", "matmul", lower_matmul, "X Y"},
  };
}

}  // namespace hardtack::paddle
