#include "ops/random.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

namespace hardtack {
namespace {

Value word(Builder& b, std::uint64_t value) {
  const auto bits = std::bit_cast<std::int64_t>(value);
  return b.constant(Tensor::from_integers(DType::u64, {}, {&bits, 1}));
}

Value shifted_right(Builder& b, Value x, int count) {
  return b.apply(ScalarOp::shift_right, {x, word(b, count)});
}

/// Output number `counter` of the SplitMix64 generator that starts from `state`.
Value split_mix(Builder& b, Value state, Value counter) {
  const auto folded = [&](Value x, int count) {
    return b.apply(ScalarOp::bit_xor, {x, shifted_right(b, x, count)});
  };
  const Value steps = b.add(b.cast(counter, DType::u64), word(b, 1));
  Value x = b.add(state, b.mul(steps, word(b, 0x9e3779b97f4a7c15)));
  x = b.mul(folded(x, 30), word(b, 0xbf58476d1ce4e5b9));
  x = b.mul(folded(x, 27), word(b, 0x94d049bb133111eb));
  return folded(x, 31);
}

/// One of many streams derived from another.
Value random_substream(Builder& b, Value stream, Value integer_scalar) {
  return split_mix(b, stream, integer_scalar);
}

}  // namespace

Value random_stream(Builder& b, std::uint64_t name) {
  return random_substream(b, split_mix(b, b.seed(), word(b, 0)), word(b, name));
}

Value random_uniform(Builder& b, Value stream, DType dtype, const Shape& shape) {
  HT_ASSERT(dtype == DType::f32 || dtype == DType::f64);
  const int digits = dtype == DType::f32 ? std::numeric_limits<float>::digits
                                         : std::numeric_limits<double>::digits;
  const Value bits = split_mix(b, stream, b.iota(element_count(shape)));
  const Value whole = b.cast(shifted_right(b, bits, 64 - digits), dtype);
  return b.reshape(b.mul(whole, b.like(whole, std::ldexp(1, -digits))), shape);
}

// The Box-Muller transform.
Value random_normal(Builder& b, Value stream, DType dtype, const Shape& shape) {
  const Value u = random_uniform(b, random_substream(b, stream, word(b, 0)), dtype, shape);
  const Value v = random_uniform(b, random_substream(b, stream, word(b, 1)), dtype, shape);
  const Value logarithm = b.apply(ScalarOp::log, {b.sub(b.like(u, 1), u)});
  const Value radius = b.apply(ScalarOp::sqrt, {b.mul(logarithm, b.like(u, -2))});
  return b.mul(radius, b.apply(ScalarOp::cos, {b.mul(v, b.like(v, 2 * std::numbers::pi))}));
}

// The classes divide a line in proportion to their weights, and a draw is a point on it.
Value random_classes(Builder& b, Value stream, Value logits, const Dim& count) {
  if (logits.rank() != 2) {
    throw UserError("the input must be [batch, classes], but is {}", logits.shape());
  }
  b.require_at_most(1, logits.dim(1), "there are no classes to draw from");
  const Dim& batch = logits.dim(0);
  logits = b.unsqueeze(b.cast(logits, DType::f64), {1});
  const Value weights =
      b.apply(ScalarOp::exp, {b.sub(logits, b.reduce(ScalarOp::max, logits, {2}))});
  const Value ends = b.prefix_scan(ScalarOp::add, weights, 2);
  const Value length = b.slice(ends, 2, ends.dim(2) - 1, 1);
  const Value points = b.mul(random_uniform(b, stream, DType::f64, {batch, count, 1}), length);
  const Value passed = b.cast(b.less_equal(ends, points), DType::i64);
  return b.squeeze(b.reduce(ScalarOp::add, passed, {2}), {2});
}

}  // namespace hardtack
