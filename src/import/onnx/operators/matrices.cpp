#include "ops/matrices.h"

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

Values lower_matmul(Builder& b, NodeView& node) {
  return {matrix_product(b, node.input(0), node.input(1))};
}

Values lower_gemm(Builder& b, NodeView& node) {
  Value left = node.opset() < 29 ? expect_rank(node.input(0), 2, "A") : node.input(0);
  Value right = expect_rank(node.input(1), 2, "B");
  if (node.integer("transA", 0) != 0 && left.rank() > 1) left = transpose_matrices(b, left);
  if (node.integer("transB", 0) != 0) right = transpose_matrices(b, right);
  const Value product = scale(b, matrix_product(b, left, right), node.real("alpha", 1));
  const Value addend = node.optional_input(2);
  const double beta = node.real("beta", 1);
  if (!addend || beta == 0) return {product};
  return {b.add(product, b.broadcast_to(scale(b, addend, beta), product.shape()))};
}

Values lower_einsum(Builder& b, NodeView& node) {
  return {einsum(b, node.text("equation"), node.inputs())};
}

}  // namespace

OperatorTable matrix_operators() {
  return {
      {"Einsum", lower_einsum},
      {"Gemm", lower_gemm},
      {"MatMul", lower_matmul},
  };
}

}  // namespace hardtack::onnx
