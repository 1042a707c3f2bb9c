#include "backend/lowering/routine_operands.h"

#include "kernel/index_map.h"
#include "ops/lists.h"

namespace hardtack::lowering {
namespace {

using kernel::Index;

Shape all_but_last(const Shape& shape, int count) { return {shape.begin(), shape.end() - count}; }

Shape axes_of_rows(const Shape& shape, int row_axes) {
  return {shape.end() - row_axes - 1, shape.end() - 1};
}

std::optional<Strided> strides_along(const Index& symbols, const Address& address) {
  const auto affine = kernel::as_affine(address.offset, symbols);
  if (!affine) return std::nullopt;
  return Strided{{address.base, affine->offset}, affine->strides};
}

}  // namespace

Matrices as_matrices(const Shape& shape, int row_axes) {
  const Shape batch_shape = all_but_last(shape, row_axes + 1);
  const Shape row_shape = axes_of_rows(shape, row_axes);
  Matrices result;
  result.batches = element_count(batch_shape);
  result.batch = Dim::index("batch", result.batches);
  result.row = Dim::index("row", element_count(row_shape));
  result.column = Dim::index("column", shape.back());
  result.batch_index = kernel::unflatten(result.batch, batch_shape);
  result.index = joined(result.batch_index, kernel::unflatten(result.row, row_shape));
  result.index.push_back(result.column);
  return result;
}

std::optional<Strided> find_strides(Launcher& launcher, Value value) {
  const Index index = kernel::fresh_index(value.shape());
  return strides_along(index, launcher.address_of(value, index));
}

std::optional<Strided> find_matrix(Launcher& launcher, Value value, const Index& batch,
                                   int row_axes) {
  const Shape rows = axes_of_rows(value.shape(), row_axes);
  const Index symbols = kernel::fresh_index({element_count(rows), value.dim(-1)});
  Index index = joined(batch, kernel::unflatten(symbols[0], rows));
  index.push_back(symbols[1]);
  return strides_along(symbols, launcher.address_of(value, index));
}

Strided matrix_of(Launcher& launcher, Value value, const Index& batch, int row_axes) {
  if (!find_matrix(launcher, value, batch, row_axes)) launcher.make_dense(value);
  Strided matrix = find_matrix(launcher, value, batch, row_axes).value();
  if (value.dim(-1) == 1) matrix.strides[1] = 1;
  return matrix;
}

int count_row_axes(Launcher& launcher, Value a) {
  return find_matrix(launcher, a, {}, a.rank() - 1) ? a.rank() - 1 : 1;
}

std::optional<Value> packed_weights(const Node& node, const Constants& constants) {
  if (!node.as<op::Conv>() && !node.as<op::MatMul>()) return std::nullopt;
  Value weights = node.operands[1];
  if (node.as<op::MatMul>()) {
    const Value matrix = weights.as<op::Broadcast>() ? weights.operand(0) : weights;
    const bool is_one_matrix = element_count(all_but_last(matrix.shape(), 2)) == 1 &&
                               matrix.dim(-2) == weights.dim(-2) &&
                               matrix.dim(-1) == weights.dim(-1);
    if (!is_one_matrix) return std::nullopt;
    weights = matrix;
  }
  return constants.is_packable(weights) ? std::optional(weights) : std::nullopt;
}

bool is_strided(const Node& node, Value operand, const Constants& constants) {
  if (operand.rank() < 2) return false;
  const Value source = constants.under_views(operand);
  const Index index = kernel::fresh_index(operand.shape());
  Index inner = index;
  for (Value view = operand; view != source; view = view.operand(0)) {
    inner = kernel::reads_of(*view.node, inner).operands[0];
  }
  const Dim address = kernel::address_of(inner, row_major_strides(source.shape()));
  if (!node.as<op::Conv>())
    return kernel::as_affine(address, {index.end() - 2, index.end()}).has_value();
  // A kernel that is needed anyway may as well write channels last.
  const auto affine = kernel::as_affine(address, index);
  return affine && (source.as<op::Input>() || index.back() == 0 || affine->strides.back() == 1);
}

}  // namespace hardtack::lowering
