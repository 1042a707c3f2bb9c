#include "ops/sequences.h"

#include <algorithm>

#include "ops/arithmetic.h"
#include "ops/reductions.h"
#include "ops/selection.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

constexpr const char* out_of_range = "a position in a sequence is out of range";

SharedShape all_known(const Shape& shape) { return {{shape.begin(), shape.end()}}; }

bool is_uniform(const Sequence& packed) { return packed.table.dim(1) == 0; }

/// The product of the sizes that are known.
Dim known_count(const SharedShape& shape) {
  Dim count = 1;
  if (!shape) return count;
  for (const std::optional<Dim>& size : *shape) count *= size.value_or(1);
  return count;
}

int table_width(const SharedShape& shape) {
  return shape ? static_cast<int>(std::ranges::count_if(*shape, std::logical_not())) : 1 + max_rank;
}

/// What an element with these sizes adds to a table. A size is a dimension, or a whole column.
template <typename Size, typename Constant>
std::vector<Size> table_row(const std::vector<Size>& sizes, const SharedShape& shape,
                            const Constant& constant) {
  std::vector<Size> row;
  if (!shape) row.push_back(constant(std::ssize(sizes)));
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (!shape || !(*shape)[axis]) row.push_back(sizes[axis]);
  }
  row.resize(table_width(shape), constant(1));
  return row;
}

Sequence pack_list(Builder& b, const Sequence& sequence, const SharedShape& shape) {
  Values vectors;
  std::vector<Dim> table;
  for (const Value x : sequence.list) {
    vectors.push_back(flatten(b, x));
    table = joined(std::move(table), table_row(x.shape(), shape, [](Dim size) { return size; }));
  }
  return {.dtype = sequence.dtype,
          .elements = vectors.empty() ? b.full(sequence.dtype, {0}, 0) : b.concat(vectors, 0),
          .table = b.symbolic(std::move(table), {sequence.length(), table_width(shape)}),
          .shape = shape};
}

/// For each element, how many numbers it has.
Value element_counts(Builder& b, const Sequence& packed) {
  const Value sizes = packed.shape ? packed.table : b.slice(packed.table, 1, 1, max_rank);
  return b.mul(flatten(b, b.reduce(ScalarOp::mul, sizes, {1})),
               b.symbolic(known_count(packed.shape)));
}

/// Where the element at `position` begins.
Dim offset_of(Builder& b, const Sequence& packed, const Dim& position) {
  if (position == packed.length()) return packed.elements.dim(0);
  if (position == 0 || is_uniform(packed)) return position * known_count(packed.shape);
  const Value before = b.slice(element_counts(b, packed), 0, 0, position);
  return b.bind(reduce_sum(b, before, {0}), {0, max_offset}, "offset");
}

/// `last` is the highest position that is allowed.
Value checked_position(Builder& b, const Sequence& sequence, Value position, const Dim& last) {
  if (!is_integer(position.dtype())) {
    throw UserError("the position is {}, but must be an integer", position.type());
  }
  position = b.cast(to_scalar(b, position), DType::i64);
  const Value length = b.symbolic(sequence.length());
  const Value is_inside = logical_and(b, b.less_equal(b.symbolic(-sequence.length()), position),
                                      b.less_equal(position, b.symbolic(last)));
  if (known_splat(is_inside) == 0.0 || provably_lt(last, 0))
    throw NoSuchElement("{}", out_of_range);
  b.require_all(is_inside, out_of_range);
  return b.select(b.less(position, b.symbolic(0)), b.add(position, length), position);
}

Dim as_dim(Builder& b, Value position) { return b.bind(position, {0, max_offset}, "position"); }

/// The rows of `x` from `begin` up to `end` give way to `rows`.
Value splice_rows(Builder& b, Value x, const Dim& begin, const Dim& end, Value rows) {
  b.require_at_most(begin, end, out_of_range);
  b.require_at_most(end, x.dim(0), out_of_range);
  return b.concat({b.slice(x, 0, 0, begin), rows, b.slice(x, 0, end, x.dim(0) - end)}, 0);
}

/// The elements from `begin` up to `end` give way to those of `added`.
Sequence splice(Builder& b, Sequence sequence, const Dim& begin, const Dim& end, Sequence added) {
  // PyTorch gives every empty list the type float.
  if (sequence.is_empty_list()) return added;
  if (added.is_empty_list()) added.dtype = sequence.dtype;
  if (added.dtype != sequence.dtype) {
    throw UserError("a sequence of {} cannot take an element of {}", sequence.dtype, added.dtype);
  }
  if (sequence.is_list() && added.is_list() && begin.is_constant() && end.is_constant()) {
    Values& list = sequence.list;
    const auto gap = list.erase(list.begin() + begin.value(), list.begin() + end.value());
    list.insert(gap, added.list.begin(), added.list.end());
    return sequence;
  }
  SharedShape shape = shared_shape(sequence);
  if (!added.is_empty_list()) shape = common_shape(shape, shared_shape(added));
  sequence = pack(b, sequence, shape);
  added = pack(b, added, shape);
  const Dim first = offset_of(b, sequence, begin);
  const Dim last = offset_of(b, sequence, end);
  sequence.elements = splice_rows(b, sequence.elements, first, last, added.elements);
  sequence.table = splice_rows(b, sequence.table, begin, end, added.table);
  return sequence;
}

void require_fitting_table(Builder& b, Value elements, Value ranks, Value sizes,
                           const std::string& message) {
  const auto is_within = [&](Value x, std::int64_t most) {
    return logical_and(b, b.less_equal(b.like(x, 0), x), b.less_equal(x, b.symbolic(most)));
  };
  b.require_all(logical_and(b, is_within(ranks, max_rank), is_within(sizes, max_axis_size)),
                message);
  // Doubles do not wrap. The strides of an empty element must not overflow either.
  const Value reals = b.cast(sizes, DType::f64);
  const Value spans = b.reduce(ScalarOp::mul, b.max(reals, b.like(reals, 1)), {1});
  b.require_all(b.less_equal(spans, b.like(spans, max_offset)), message);
  const Value total = reduce_sum(b, b.reduce(ScalarOp::mul, reals, {1}), {0});
  b.require_all(b.equal(total, dim_as(b, elements.dim(0), DType::f64)), message);
}

}  // namespace

Sequence sequence_of(Values list) {
  if (list.empty()) throw UserError("there is nothing to make a sequence of");
  const DType dtype = list[0].dtype();
  for (const Value x : list) {
    if (x.dtype() == dtype) continue;
    throw UserError("a sequence of {} cannot take an element of {}", dtype, x.dtype());
  }
  return {.dtype = dtype, .list = std::move(list)};
}

Sequence sequence_of_rows(Builder& b, Value stack) {
  return {.dtype = stack.dtype(),
          .elements = flatten(b, stack),
          .table = b.full(DType::i64, {stack.dim(0), 0}, 0),
          .shape = all_known(sub_shape(stack.shape(), 1, stack.rank()))};
}

SharedShape shared_shape(const Sequence& sequence) {
  if (!sequence.is_list()) return sequence.shape;
  SharedShape shape = all_known(sequence.list.at(0).shape());
  for (const Value x : sequence.list) shape = common_shape(shape, all_known(x.shape()));
  return shape;
}

SharedShape common_shape(const SharedShape& a, const SharedShape& b) {
  if (!a || !b || a->size() != b->size()) return std::nullopt;
  std::vector<std::optional<Dim>> sizes = *a;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] != (*b)[axis]) sizes[axis].reset();
  }
  return sizes;
}

Sequence pack(Builder& b, Sequence sequence, const SharedShape& shape) {
  if (sequence.is_list()) return pack_list(b, sequence, shape);
  if (sequence.shape == shape) return sequence;
  Values columns;
  for (int axis = 0; axis < shared_rank(sequence); ++axis) {
    columns.push_back(b.unsqueeze(sizes_along(b, sequence, axis), {1}));
  }
  const auto constant = [&](const Dim& size) {
    return b.broadcast_to(b.symbolic(size), {sequence.length(), 1});
  };
  sequence.table = b.concat(table_row(columns, shape, constant), 1);
  sequence.shape = shape;
  return sequence;
}

Sequence checked_sequence(Builder& b, Value elements, Value table, const SharedShape& shape,
                          const std::string& name) {
  const Value ranks = b.slice(table, 1, 0, 1);
  const Value sizes =
      b.select(b.less(b.iota(max_rank), ranks), b.slice(table, 1, 1, max_rank), b.symbolic(1));
  require_fitting_table(b, elements, ranks, sizes,
                        fmt::format("the shapes of '{}' do not fit its elements", name));
  Sequence sequence{.dtype = elements.dtype(), .elements = elements, .shape = shape};
  if (!shape) {
    sequence.table = b.concat({ranks, sizes}, 1);
    return sequence;
  }
  Value fits = b.equal(ranks, b.symbolic(std::ssize(*shape)));
  Values columns = {b.slice(table, 1, 0, 0)};
  for (int axis = 0; axis < std::ssize(*shape); ++axis) {
    const Value column = b.slice(table, 1, 1 + axis, 1);
    if (const std::optional<Dim>& size = (*shape)[axis]) {
      fits = logical_and(b, fits, b.equal(column, b.symbolic(*size)));
    } else {
      columns.push_back(column);
    }
  }
  b.require_all(fits, fmt::format("an element of '{}' has the wrong shape", name));
  sequence.table = b.concat(columns, 1);
  return sequence;
}

Value sizes_along(Builder& b, const Sequence& sequence, int axis) {
  const std::vector<std::optional<Dim>>& sizes = sequence.shape.value();
  if (const std::optional<Dim>& size = sizes[axis]) {
    return b.broadcast_to(b.symbolic(*size), {sequence.length()});
  }
  return take(b, sequence.table, 1, table_width(sublist(sizes, 0, axis)));
}

int shared_rank(const Sequence& sequence) {
  if (const SharedShape shape = shared_shape(sequence)) return static_cast<int>(shape->size());
  throw UserError("the elements of the sequence have no one rank that is known at compile time")
      .with_hint(
          "for an input, give the shape of its elements, as in --shape x=1:100x3; otherwise keep "
          "tensors of different ranks in different sequences");
}

Value element_at(Builder& b, const Sequence& sequence, Value position) {
  position = checked_position(b, sequence, position, sequence.length() - 1);
  const std::optional<std::vector<Dim>> known = known_integers(position);
  if (known && known->front().is_constant() && sequence.is_list()) {
    return sequence.list[known->front().value()];
  }
  const int rank = shared_rank(sequence);
  const Sequence packed = pack(b, sequence, shared_shape(sequence));
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) {
    const std::optional<Dim>& size = packed.shape.value()[axis];
    shape.push_back(size ? *size
                         : to_size(b, b.gather(sizes_along(b, packed, axis), position, 0), "size"));
  }
  if (is_uniform(packed)) {
    const Value stack = b.reshape(packed.elements, joined({packed.length()}, shape));
    return known ? take(b, stack, 0, known->front()) : b.gather(stack, position, 0);
  }
  const Dim start = offset_of(b, packed, as_dim(b, position));
  b.require_at_most(start + element_count(shape), packed.elements.dim(0), out_of_range);
  return b.reshape(b.slice(packed.elements, 0, start, element_count(shape)), shape);
}

Sequence insert_element(Builder& b, const Sequence& sequence, Value position, Value x) {
  const Dim place = as_dim(b, checked_position(b, sequence, position, sequence.length()));
  return splice(b, sequence, place, place, sequence_of({x}));
}

Sequence erase_element(Builder& b, const Sequence& sequence, Value position) {
  const Dim place = as_dim(b, checked_position(b, sequence, position, sequence.length() - 1));
  return splice(b, sequence, place, place + 1, {});
}

Sequence join_sequences(Builder& b, const Sequence& first, const Sequence& second) {
  return splice(b, first, first.length(), first.length(), second);
}

}  // namespace hardtack
