#include "passes/integers/movement.h"

#include <algorithm>

#include "passes/integers/arithmetic.h"

namespace hardtack::block_float {
namespace {

/// The exponent of `x` after a reshape, no larger than it must be.
Value reshape_exponent(Builder& b, const Block& x, const Shape& to) {
  const Shape& from = x.shape();
  Shape spread = from;
  Shape result = to;
  // Both shapes fall into runs of axes with equal counts. An exponent varies over a run or not.
  for (int i = 0, j = 0; i < std::ssize(from) || j < std::ssize(to);) {
    const int first_old = i;
    const int first_new = j;
    std::int64_t old_count = 1;
    std::int64_t new_count = 1;
    bool varies = false;
    do {
      if (old_count <= new_count && i < std::ssize(from)) {
        varies = varies || x.exponent.dim(i) != 1;
        old_count *= from[i++].value();
      } else {
        new_count *= to[j++].value();
      }
    } while (old_count != new_count);
    if (varies) continue;
    std::fill(spread.begin() + first_old, spread.begin() + i, Dim(1));
    std::fill(result.begin() + first_new, result.begin() + j, Dim(1));
  }
  return b.reshape(b.broadcast_to(x.exponent, spread), result);
}

Values mantissas_of(const std::vector<Block>& blocks) {
  Values mantissas;
  for (const Block& x : blocks) mantissas.push_back(x.mantissas);
  return mantissas;
}

}  // namespace

Block reshape(Builder& b, const Block& x, const Shape& shape) {
  Block result = without_factors(b, x);
  result.exponent = reshape_exponent(b, result, shape);
  result.mantissas = b.reshape(result.mantissas, shape);
  return result;
}

Block transpose(Builder& b, const Block& x, const Axes& permutation) {
  Block result = x;
  for (Value* part : {&result.mantissas, &result.exponent, &result.factors}) {
    if (*part) *part = b.transpose(*part, permutation);
  }
  return result;
}

Block broadcast(Builder& b, const Block& x, const Shape& shape) {
  Block result = x;
  result.mantissas = b.broadcast_to(x.mantissas, shape);
  return result;
}

Block slice(Builder& b, const Block& x, const op::Slice& slice, const Shape& shape) {
  Block result = without_factors(b, x);
  result.mantissas = b.add_value(slice, {result.mantissas}, {DType::i64, shape});
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (result.exponent.dim(axis) == 1) continue;
    result.exponent =
        b.slice(result.exponent, axis, slice.starts[axis], shape[axis], slice.steps[axis]);
  }
  return result;
}

Block pad_with_zeros(Builder& b, const Block& x, const op::Pad& pad) {
  Block result = without_factors(b, x);
  result.mantissas = b.pad(result.mantissas, pad.before, pad.after, integer(b, 0));
  op::Pad around = pad;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (result.exponent.dim(axis) == 1) around.before[axis] = around.after[axis] = 0;
  }
  result.exponent =
      b.pad(result.exponent, around.before, around.after, integer(b, exponent_of_zero));
  return result;
}

Block gather(Builder& b, const Block& x, Value indices, int axis) {
  Block result = without_factors(b, x);
  result.mantissas = b.gather(result.mantissas, indices, axis);
  if (x.exponent_varies_along({axis})) {
    result.exponent = b.gather(result.exponent, indices, axis);
  } else {
    Shape shape = result.exponent.shape();
    shape.insert(shape.erase(shape.begin() + axis), indices.rank(), 1);
    result.exponent = b.reshape(result.exponent, shape);
  }
  return result;
}

Block concat(Builder& b, const std::vector<Block>& parts, int axis) {
  const auto varies = [axis](const Block& part) { return part.exponent_varies_along({axis}); };
  if (std::ranges::none_of(parts, varies)) {
    if (const auto common = in_common_units(b, parts)) {
      return holding_any_of(*common, b.concat(mantissas_of(*common), axis));
    }
  }
  std::vector<Block> wide;
  Shape shape(parts[0].rank(), 1);
  for (const Block& part : parts) {
    wide.push_back(widened(b, part));
    for (int i = 0; i < part.rank(); ++i) shape[i] = max(shape[i], part.exponent.dim(i));
  }
  Block result = holding_any_of(wide, b.concat(mantissas_of(wide), axis));
  Values exponents;
  for (const Block& part : wide) {
    shape[axis] = part.shape()[axis];
    exponents.push_back(b.broadcast_to(part.exponent, shape));
    if (!part.is_zero()) result.typical = std::min(result.typical, part.typical);
  }
  result.exponent = b.concat(exponents, axis);
  return result;
}

}  // namespace hardtack::block_float
