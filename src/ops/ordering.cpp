#include "ops/ordering.h"

#include <limits>

#include "ops/selection.h"

namespace hardtack {
namespace {

using Limits = std::numeric_limits<std::int64_t>;

Value integer(Builder& b, std::int64_t value) {
  return b.constant(Tensor::from_integers(DType::i64, {}, {&value, 1}));
}

Value rising_keys(Builder& b, Value x) {
  if (x.dtype() == DType::u64) {
    return b.apply(ScalarOp::bit_xor, {b.bitcast(x, DType::i64), integer(b, Limits::min())});
  }
  if (!is_float(x.dtype())) return b.cast(x, DType::i64);

  // Apart from the sign, a float's bits rise with its size.
  const Value wide = b.cast(x, DType::f64);
  const Value bits = b.bitcast(wide, DType::i64);
  const Value size = b.apply(ScalarOp::bit_and, {bits, integer(b, Limits::max())});
  const Value key = b.select(b.less(bits, integer(b, 0)), b.apply(ScalarOp::neg, {size}), size);
  return b.select(b.equal(wide, wide), key, integer(b, Limits::max()));
}

/// From each row of `x`, the elements that the same row of `indices` names.
Value take_from_rows(Builder& b, Value x, Value indices) {
  Shape rows = x.shape();
  rows.back() = 1;
  const Value row = b.reshape(b.iota(element_count(rows)), rows);
  const Value flat_indices = b.add(b.mul(row, b.symbolic(x.dim(-1))), indices);
  return b.gather(flatten(b, x), flat_indices, 0);
}

/// The order that sorts the rows of a matrix: a stable sort by each column, the last one first.
Value lexicographic_order(Builder& b, Value keys) {
  if (keys.dim(1) == 1) return b.sort(flatten(b, keys));
  const auto sort_by_column = [](Builder& inner, const Values& in) {
    const Value order = in[0];
    const Value column = inner.sub(in[1], integer(inner, 1));
    const Value column_keys = inner.gather(inner.gather(in[2], column, 1), order, 0);
    return Values{inner.less(integer(inner, 0), column),
                  inner.gather(order, inner.sort(column_keys), 0), column};
  };
  const Value columns = b.symbolic(keys.dim(1));
  return b.loop(b.less(integer(b, 0), columns), {b.iota(keys.dim(0)), columns}, {keys},
                sort_by_column)[0];
}

/// Whether each row of a matrix is the first, or differs from the one before it.
Value starts_of_runs(Builder& b, Value rows) {
  const Value row = b.iota(rows.dim(0));
  const Value previous = b.gather(rows, b.sub(row, integer(b, 1)), 0);
  const Value repeats = flatten(b, b.reduce(ScalarOp::bit_and, b.equal(rows, previous), {1}));
  return b.apply(ScalarOp::bit_or,
                 {b.equal(row, integer(b, 0)), b.apply(ScalarOp::bit_not, {repeats})});
}

/// The vector whose element order[i] is x[i].
Value unpermute(Builder& b, Value x, Value order) {
  return b.scatter(b.full(x.dtype(), x.shape(), 0), order, x);
}

}  // namespace

Value sort_keys(Builder& b, Value x, bool descending) {
  const Value keys = rising_keys(b, x);
  return descending ? b.apply(ScalarOp::bit_not, {keys}) : keys;
}

TopK top_k(Builder& b, Value x, const Dim& k, int axis, bool largest) {
  const int last = x.rank() - 1;
  x = b.move_axis(x, axis, last);
  b.require_at_most(0, k, "k is negative");
  b.require_at_most(k, x.dim(last), "k is larger than the axis");
  const auto body = [&](Builder& inner, const Values& in) {
    const Value indices = inner.slice(inner.sort(sort_keys(inner, in[0], largest)), last, 0, k);
    return Values{take_from_rows(inner, in[0], indices), indices};
  };
  const Values best = b.composite(std::string(composite_name::top_k),
                                  {{"largest", std::int64_t{largest}}}, {x, b.symbolic(k)}, body);
  return {b.move_axis(best[0], last, axis), b.move_axis(best[1], last, axis)};
}

Unique unique(Builder& b, Value x, int axis, bool sorted) {
  const Value slices = b.move_axis(x, axis, 0);
  const Dim& count = slices.dim(0);
  const Dim width = element_count(std::span(slices.shape()).subspan(1));
  const Value keys = sort_keys(b, b.reshape(slices, {count, width}), false);

  const Value order = lexicographic_order(b, keys);
  const Value starts = starts_of_runs(b, b.gather(keys, order, 0));
  const Value runs_so_far = b.prefix_scan(ScalarOp::add, b.cast(starts, DType::i64), 0);
  Value first_indices = compress(b, order, starts, 0);
  Value inverse = unpermute(b, b.sub(runs_so_far, integer(b, 1)), order);
  if (!sorted) {
    const Value by_occurrence = b.sort(first_indices);
    first_indices = b.gather(first_indices, by_occurrence, 0);
    inverse = b.gather(unpermute(b, b.iota(by_occurrence.dim(0)), by_occurrence), inverse, 0);
  }
  const Value counts = b.scatter(b.full(DType::i64, first_indices.shape(), 0), inverse,
                                 b.full(DType::i64, {count}, 1), ScalarOp::add);
  return {b.gather(x, first_indices, axis), first_indices, inverse, counts};
}

}  // namespace hardtack
