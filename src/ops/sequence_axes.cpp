#include "ops/sequence_axes.h"

#include "ops/arithmetic.h"
#include "ops/reductions.h"
#include "ops/selection.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

/// A split into more parts than this is packed, so that the graph stays small.
constexpr std::int64_t max_listed_parts = 256;

bool is_listable(const Dim& count) {
  return count.is_constant() && count.value() >= 1 && count.value() <= max_listed_parts;
}

/// A shape as a matrix whose rows are all that follows an axis.
Shape as_rows(const Shape& shape, int axis) {
  const int rank = static_cast<int>(shape.size());
  return {element_count(sub_shape(shape, 0, axis + 1)),
          element_count(sub_shape(shape, axis + 1, rank))};
}

/// For each row of as_rows(), where it lies once the axis is cut into parts of these sizes and they
/// are put end to end.
Value packed_positions(Builder& b, const Shape& shape, int axis, Value sizes) {
  const Dim outer = element_count(sub_shape(shape, 0, axis));
  const Dim& total = shape[axis];
  const Value ends = b.prefix_scan(ScalarOp::add, sizes, 0);
  const Value endings = b.scatter(b.full(DType::i64, {total + 1}, 0), ends,
                                  b.full(DType::i64, sizes.shape(), 1), ScalarOp::add);
  const Value part = b.slice(b.prefix_scan(ScalarOp::add, endings, 0), 0, 0, total);
  const Value start = b.gather(b.sub(ends, sizes), part, 0);
  const Value within_part =
      b.add(b.mul(b.iota({outer, 1}, 0), b.gather(sizes, part, 0)), b.sub(b.iota(total), start));
  return flatten(b, b.add(b.mul(start, b.symbolic(outer)), within_part));
}

/// Whether cutting the axis leaves the elements in their order.
bool is_outermost(const Shape& shape, int axis) {
  return element_count(sub_shape(shape, 0, axis)) == 1;
}

/// The sizes are known to add up.
Sequence pack_parts(Builder& b, Value x, int axis, Value sizes) {
  std::vector<std::optional<Dim>> shape(x.shape().begin(), x.shape().end());
  shape[axis].reset();
  if (!is_outermost(x.shape(), axis)) {
    const Value rows = b.reshape(x, as_rows(x.shape(), axis));
    x = b.scatter(b.full(x.dtype(), rows.shape(), 0), packed_positions(b, x.shape(), axis, sizes),
                  rows);
  }
  return {.dtype = x.dtype(),
          .elements = flatten(b, x),
          .table = b.unsqueeze(sizes, {1}),
          .shape = shape};
}

void require_elements(Builder& b, const Sequence& sequence) {
  constexpr const char* message = "an empty sequence cannot be joined into a tensor";
  if (sequence.length() == 0) throw NoSuchElement("{}", message);
  b.require_at_most(1, sequence.length(), message);
}

/// The size that all elements of a packed sequence must have along an axis.
Dim equal_size(Builder& b, const Sequence& packed, int axis) {
  if (const std::optional<Dim>& size = packed.shape.value()[axis]) return *size;
  const Value sizes = sizes_along(b, packed, axis);
  const Value first = take(b, sizes, 0, 0);
  b.require_all(b.equal(sizes, first), "the elements that are joined differ in shape");
  return to_size(b, first, "size");
}

}  // namespace

Sequence split_into_chunks(Builder& b, Value x, int axis, const Dim& size) {
  const Dim& total = x.dim(axis);
  const Dim count = ceil_div(total, size);
  if (count * size == total) {
    Shape shape = x.shape();
    shape[axis] = size;
    shape.insert(shape.begin() + axis, count);
    return sequence_of_rows(b, b.move_axis(b.reshape(x, shape), axis, 0));
  }
  if (is_listable(count)) {
    Shape sizes(count.value(), size);
    sizes.back() = total - (count - 1) * size;
    return sequence_of(split(b, x, axis, sizes));
  }
  const Value rest = b.sub(b.symbolic(total), b.mul(b.iota(count), b.symbolic(size)));
  return pack_parts(b, x, axis, b.min(rest, b.symbolic(size)));
}

Sequence split_into_parts(Builder& b, Value x, int axis, Value sizes) {
  if (!is_integer(sizes.dtype()) || sizes.rank() != 1) {
    throw UserError("the sizes of the parts are {}, but must be a vector of integers",
                    sizes.type());
  }
  if (is_listable(sizes.dim(0))) return sequence_of(split(b, x, axis, to_sizes(b, sizes, "part")));
  sizes = b.cast(sizes, DType::i64);
  const Value total = b.symbolic(x.dim(axis));
  constexpr const char* message = "the parts do not add up to the axis that is split";
  b.require_all(logical_and(b, b.less_equal(b.symbolic(0), sizes), b.less_equal(sizes, total)),
                message);
  b.require_all(b.equal(reduce_sum(b, sizes, {0}), total), message);
  return pack_parts(b, x, axis, sizes);
}

Value concat_elements(Builder& b, const Sequence& sequence, std::int64_t axis) {
  require_elements(b, sequence);
  const int rank = shared_rank(sequence);
  const int along = normalize_axis(axis, rank);
  if (sequence.is_list()) return b.concat(sequence.list, along);

  const std::optional<Dim>& part = sequence.shape.value()[along];
  const Value sizes = sizes_along(b, sequence, along);
  Shape shape(rank);
  for (int i = 0; i < rank; ++i) {
    if (i != along) shape[i] = equal_size(b, sequence, i);
  }
  shape[along] = part ? sequence.length() * *part : to_size(b, reduce_sum(b, sizes, {0}), "size");
  if (is_outermost(shape, along)) return b.reshape(sequence.elements, shape);
  if (part) return b.reshape(stack_elements(b, sequence, along), shape);
  const Value rows = b.reshape(sequence.elements, as_rows(shape, along));
  return b.reshape(b.gather(rows, packed_positions(b, shape, along, sizes), 0), shape);
}

Value stack_elements(Builder& b, const Sequence& sequence, std::int64_t axis) {
  require_elements(b, sequence);
  const int rank = shared_rank(sequence);
  const int along = normalize_axis(axis, rank + 1);
  if (sequence.is_list()) {
    Values parts;
    for (const Value x : sequence.list) parts.push_back(b.unsqueeze(x, {along}));
    return b.concat(parts, along);
  }
  Shape shape = {sequence.length()};
  for (int i = 0; i < rank; ++i) shape.push_back(equal_size(b, sequence, i));
  return b.move_axis(b.reshape(sequence.elements, shape), 0, along);
}

}  // namespace hardtack
