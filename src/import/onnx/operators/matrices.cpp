#include "ops/matrices.h"

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/determinant.h"
#include "ops/indexing.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

Values lower_matmul(Builder& b, NodeView& node) {
  return {matrix_product(b, node.input(0), node.input(1))};
}

Values lower_gemm(Builder& b, NodeView& node) {
  Value left = node.opset() < 29 ? expect_rank(node.input(0), 2, "A") : node.input(0);
  if (node.opset() < 7) node.ignore({"broadcast"});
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

Values lower_det(Builder& b, NodeView& node) { return {determinant(b, node.input(0))}; }

Values lower_grouped_matmul(Builder& b, NodeView& node) {
  const Value x = expect_rank(node.input(0), 2, "the input");
  const Value weights = expect_rank(node.input(1), 3, "the tensor of weights");
  const Value groups = expect_rank(node.input(2), 2, "the tensor of groups");
  const int summed = node.integer("transB", 0) != 0 ? 3 : 2;
  b.require_equal(groups.dim(0), x.dim(0), "there is not a row of groups for each row of input");
  b.require_equal(weights.dim(summed - 1), x.dim(1), "the weights do not fit the input");
  // As a sum of products it fuses with the gather, so that no row's matrices are copied.
  const Value terms = b.mul(b.unsqueeze(x, {1, 5 - summed}), gather(b, weights, groups, 0));
  const Value y = b.squeeze(b.reduce(ScalarOp::add, terms, {summed}), {summed});
  const Value bias = node.optional_input(3);
  if (!bias) return {y};
  const Value biases = gather(b, expect_rank(bias, 2, "the bias"), groups, 0);
  return {b.add(y, b.expect_shape(biases, y.shape(), "the bias does not fit the weights"))};
}

}  // namespace

OperatorTable matrix_operators() {
  return {
      {"Det", lower_det},       {"Einsum", lower_einsum},
      {"Gemm", lower_gemm},     {"GroupedMatMul", lower_grouped_matmul},
      {"MatMul", lower_matmul},
  };
}

}  // namespace hardtack::onnx
