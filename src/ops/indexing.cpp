#include "ops/indexing.h"

#include <algorithm>

#include "eval/growth.h"
#include "ops/arithmetic.h"
#include "ops/op_dims.h"
#include "ops/selection.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

constexpr const char* out_of_range = "an index is out of range";

Value count_from_end(Builder& b, Value indices, const Dim& size) {
  return b.select(b.less(indices, b.symbolic(0)), b.add(indices, b.symbolic(size)), indices);
}

/// Looks only so far, or each look-up in a deep model would search back to the inputs.
bool is_simple_constant(Value value) {
  constexpr std::size_t most_nodes = 256;
  std::vector<const Node*> nodes = {value.node};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (nodes.size() > most_nodes || !is_closed(*nodes[i])) return false;
    for (const Value operand : nodes[i]->operands) {
      if (std::ranges::count(nodes, operand.node) == 0) nodes.push_back(operand.node);
    }
  }
  return !is_outsized(value);
}

/// The least and the greatest index, if the indices are constants and there are any.
std::optional<Interval> known_bounds(Value indices) {
  if (!is_simple_constant(indices)) return std::nullopt;
  const std::optional<Tensor> tensor = known_tensor(indices);
  if (!tensor || tensor->size() == 0) return std::nullopt;
  const std::span<const std::int64_t> all = tensor->elements<std::int64_t>();
  const auto [least, greatest] = std::minmax_element(all.begin(), all.end());
  return Interval{std::max(*least, -max_offset), std::min(*greatest, max_offset)};
}

/// Positions in `x`, seen as a vector, for gather_elements().
Value element_positions(Builder& b, Value x, Value indices, int axis) {
  expect_rank(indices, x.rank(), "the tensor of indices");
  const Shape strides = row_major_strides(x.shape());
  Value positions = b.mul(checked_positions(b, indices, x.dim(axis)), b.symbolic(strides[axis]));
  for (int other = 0; other < x.rank(); ++other) {
    if (other == axis) continue;
    b.require_at_most(indices.dim(other), x.dim(other), "the indices are larger than the data");
    positions = b.add(positions, b.mul(b.iota(indices.shape(), other), b.symbolic(strides[other])));
  }
  return positions;
}

/// What coordinates select: rows of `x`, once its indexed axes are joined into one.
struct Rows {
  Value table;
  Value positions;
};

Rows select_rows(Builder& b, Value x, Value indices, int batch_rank) {
  const int last = expect_min_rank(indices, batch_rank + 1, "the tensor of indices").rank() - 1;
  const std::optional<std::int64_t> depth = indices.dim(last).as_constant();
  if (!depth || *depth > x.rank() - batch_rank) {
    throw UserError("the last axis of the indices {} must be fixed, and fit the data {}",
                    indices.type(), x.type());
  }
  const int indexed = batch_rank + static_cast<int>(*depth);
  const Shape shape = sub_shape(indices.shape(), 0, last);
  Value positions = b.full(DType::i64, shape, 0);
  for (int axis = 0; axis < indexed; ++axis) {
    Value coordinate;
    if (axis < batch_rank) {
      b.require_equal(indices.dim(axis), x.dim(axis), "the indices and the data differ in batch");
      coordinate = b.iota(shape, axis);
    } else {
      coordinate = checked_positions(b, take(b, indices, last, axis - batch_rank), x.dim(axis));
    }
    positions = b.add(b.mul(positions, b.symbolic(x.dim(axis))), coordinate);
  }
  const Dim rows = element_count(sub_shape(x.shape(), 0, indexed));
  return {b.reshape(x, joined({rows}, sub_shape(x.shape(), indexed, x.rank()))), positions};
}

/// `updates` has the axes of the positions, and then those of a row.
Value scatter_rows(Builder& b, const Rows& rows, Value updates, std::optional<ScalarOp> combine) {
  const Shape row = sub_shape(rows.table.shape(), 1, rows.table.rank());
  const Shape expected = joined(rows.positions.shape(), row);
  expect_rank(updates, static_cast<int>(expected.size()), "the tensor of updates");
  updates = b.expect_shape(updates, expected, "the updates do not fit the indices");
  const Value positions = flatten(b, rows.positions);
  return b.scatter(rows.table, positions, b.reshape(updates, joined(positions.shape(), row)),
                   combine);
}

}  // namespace

Value checked_positions(Builder& b, Value indices, const Dim& size) {
  if (!is_integer(indices.dtype())) {
    throw UserError("the indices are {}, but must be integers", indices.type());
  }
  indices = b.cast(indices, DType::i64);
  if (const std::optional<Interval> bounds = known_bounds(indices)) {
    b.require_at_most(std::max(bounds->max + 1, -bounds->min), size, out_of_range);
    return bounds->min >= 0 ? indices : count_from_end(b, indices, size);
  }
  b.require_all(
      logical_and(b, b.less_equal(b.symbolic(-size), indices), b.less(indices, b.symbolic(size))),
      out_of_range);
  return count_from_end(b, indices, size);
}

Value gather(Builder& b, Value x, Value indices, int axis) {
  const Dim& size = x.dim(axis);
  const std::optional<std::vector<Dim>> known = known_integers(indices);
  if (!known || known->size() != 1) return b.gather(x, checked_positions(b, indices, size), axis);

  // One known index is a view.
  const Dim index = to_offset(b, indices, "index");
  b.require_at_most(max(index + 1, -index), size, out_of_range);
  const Shape shape = joined(joined(sub_shape(x.shape(), 0, axis), indices.shape()),
                             sub_shape(x.shape(), axis + 1, x.rank()));
  return b.reshape(b.slice(x, axis, index + is_negative(index) * size, 1), shape);
}

Value gather_elements(Builder& b, Value x, Value indices, int axis) {
  return b.gather(flatten(b, x), element_positions(b, x, indices, axis), 0);
}

Value gather_nd(Builder& b, Value x, Value indices, int batch_rank) {
  const Rows rows = select_rows(b, x, indices, batch_rank);
  return b.gather(rows.table, rows.positions, 0);
}

Value scatter_elements(Builder& b, Value x, Value indices, Value updates, int axis,
                       std::optional<ScalarOp> combine) {
  const Rows elements{flatten(b, x), element_positions(b, x, indices, axis)};
  return b.reshape(scatter_rows(b, elements, updates, combine), x.shape());
}

Value scatter_nd(Builder& b, Value x, Value indices, Value updates,
                 std::optional<ScalarOp> combine) {
  return b.reshape(scatter_rows(b, select_rows(b, x, indices, 0), updates, combine), x.shape());
}

Value checked_lengths(Builder& b, Value x, Value lengths) {
  lengths = b.expect_shape(b.cast(expect_rank(lengths, 1, "the tensor of lengths"), DType::i64),
                           {x.dim(1)}, "there is not one length for each sequence");
  b.require_all(logical_and(b, b.less_equal(b.symbolic(0), lengths),
                            b.less_equal(lengths, b.symbolic(x.dim(0)))),
                "the length of a sequence is out of range");
  return lengths;
}

Value reverse_sequences(Builder& b, Value x, Value lengths) {
  const Shape grid = sub_shape(x.shape(), 0, 2);
  const Value step = b.iota(grid, 0);
  const Value last = b.sub(checked_lengths(b, x, lengths), b.symbolic(1));
  const Value source = b.select(b.less_equal(step, last), b.sub(last, step), step);
  const Value rows = b.reshape(x, joined({element_count(grid)}, sub_shape(x.shape(), 2, x.rank())));
  return b.gather(rows, b.add(b.mul(source, b.symbolic(grid[1])), b.iota(grid, 1)), 0);
}

Value one_hot(Builder& b, Value indices, const Dim& depth, int axis) {
  const Value positions = count_from_end(b, b.cast(indices, DType::i64), depth);
  return b.equal(b.unsqueeze(positions, {axis}),
                 along_axis(b, b.iota(depth), axis, indices.rank() + 1));
}

Value diagonal_numbers(Builder& b, const Dim& rows, const Dim& columns) {
  return b.sub(b.iota({rows, columns}, 1), b.iota({rows, columns}, 0));
}

}  // namespace hardtack
