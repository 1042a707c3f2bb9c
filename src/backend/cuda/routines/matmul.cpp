#include "backend/cuda/routines/product.h"

namespace hardtack::cuda {

std::vector<RoutineCall> plan_matmul(const Node& node, const Gpu& gpu,
                                     lowering::Launcher& launcher) {
  const Value a = node.operands[0];
  const Value b = node.operands[1];
  const std::optional<Value> weights = lowering::packed_weights(node, launcher.constants());
  const int row_axes = weights ? lowering::count_row_axes(launcher, a) : 1;
  Product product{.kind = "matmul",
                  .result = lowering::as_matrices(node.results[0].shape, row_axes),
                  .dtype = a.dtype(),
                  .depth = a.dim(-1)};
  const kernel::Index& batch = product.result.batch_index;

  const lowering::Strided left = lowering::matrix_of(launcher, a, batch, row_axes);
  product.a = strided_lines(left.start, left.strides[0], left.strides[1], product.depth,
                            product.dtype, launcher.program());
  if (weights) {
    const Extents extents = {1, b.dim(-2).value(), b.dim(-1).value()};
    product.b = packed_lines(*weights, extents, {2, 0, 1}, 0, launcher);
  } else {
    const lowering::Strided right = lowering::matrix_of(launcher, b, batch, 1);
    // Only one column is no step to the next.
    const Dim line_stride = b.dim(-1) == 1 ? 0 : right.strides[1];
    product.b = strided_lines(right.start, line_stride, right.strides[0], product.depth,
                              product.dtype, launcher.program());
  }
  return plan_product(product, gpu);
}

}  // namespace hardtack::cuda
