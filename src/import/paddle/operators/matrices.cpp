#include "ops/matrices.h"

#include "import/paddle/operators.h"
#include "ops/arithmetic.h"
#include "ops/lists.h"
#include "ops/shapes.h"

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

/// Each operand is flattened to a matrix, whose rows are its first few axes.
Values lower_mul(Builder& b, NodeView& node) {
  node.ignore({"scale_x", "scale_y", "scale_out"});  // They are for oneDNN's int8 kernels.
  const Value x = node.input("X");
  const Value y = node.input("Y");
  const int x_rows = node.axis("x_num_col_dims", x.rank(), 1);
  const int y_rows = node.axis("y_num_col_dims", y.rank(), 1);
  const auto matrix = [&](Value operand, int rows) {
    return b.reshape(operand, {element_count(sub_shape(operand.shape(), 0, rows)),
                               element_count(sub_shape(operand.shape(), rows, operand.rank()))});
  };
  const Value left = matrix(x, x_rows);
  const Shape shape =
      joined(sub_shape(x.shape(), 0, x_rows), sub_shape(y.shape(), y_rows, y.rank()));
  return {b.reshape(b.matmul(left, matrix(y, y_rows)), shape)};
}

Values lower_einsum(Builder& b, NodeView& node) {
  return {einsum(b, node.text("equation"), node.inputs("Operands"))};
}

}  // namespace

OperatorTable matrix_operators() {
  return {
      {"bmm", "bmm", lower_matmul, "X Y"},
      {"einsum", "einsum", lower_einsum, "Operands"},
      {"matmul matmul_v2", "matmul", lower_matmul, "X Y"},
      {"mul", "matmul_with_flatten", lower_mul, "X Y"},
  };
}

}  // namespace hardtack::paddle
