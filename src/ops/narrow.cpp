#include "ops/narrow.h"

#include <cmath>

#include "ir/narrow.h"
#include "ops/arithmetic.h"

namespace hardtack {
namespace {

/// The layout of f32 or f64.
struct WideFloat {
  DType integer;  ///< The signed type of its size.
  int fraction_bits;
  int bias;
};

constexpr WideFloat f32_layout{DType::i32, 23, 127};
constexpr WideFloat f64_layout{DType::i64, 52, 1023};

Value shift_left(Builder& b, Value x, int count) {
  return b.apply(ScalarOp::shift_left, {x, b.like(x, count)});
}

Value shift_right(Builder& b, Value x, int count) {
  return b.apply(ScalarOp::shift_right, {x, b.like(x, count)});
}

Value low_bits(Builder& b, Value x, int count) {
  return b.apply(ScalarOp::bit_and, {x, b.like(x, (1 << count) - 1)});
}

double largest_value(const NarrowFormat& format) {
  return ht_narrow_value(&format, format.largest);
}

/// As f32, i8 or u8.
Value decode(Builder& b, Value x) {
  const NarrowFormat& format = format_of(x.dtype());
  if (!format.is_float) {
    const int spare = 8 - format.bits;
    const Value bytes = b.bitcast(x, format.is_signed ? DType::i8 : DType::u8);
    return shift_right(b, shift_left(b, bytes, spare), spare);
  }
  std::vector<double> values(256);
  for (int byte = 0; byte < 256; ++byte) values[byte] = ht_narrow_value(&format, byte);
  const Value table = b.constant(Tensor::from_doubles(DType::f32, {std::ssize(values)}, values));
  return b.gather(table, b.cast(b.bitcast(x, DType::u8), DType::i64), 0);
}

Value integer_code(Builder& b, Value x, const NarrowFormat& format) {
  Value whole = b.cast(x, DType::i32);
  if (is_float(x.dtype())) {
    // ONNX leaves this open, and its own tests expect 0.
    const Value lowest = b.like(whole, lowest_integer(format));
    const Value clipped = clip(b, whole, lowest, b.like(whole, format.largest));
    whole = b.select(b.equal(whole, clipped), whole, b.like(whole, 0));
  }
  return low_bits(b, whole, format.bits);
}

/// The code of a float8e8m0. The sign is dropped.
Value exponent_code(Builder& b, Value x, const NarrowFormat& format, const Narrowing& how) {
  // The least of these powers of two is subnormal in f32, but not in f64.
  const Value magnitude = b.apply(ScalarOp::abs, {b.cast(x, DType::f64)});
  const Value clipped = clip(b, magnitude, b.like(magnitude, ht_narrow_value(&format, 0)),
                             b.like(magnitude, largest_value(format)));
  // What is added to the fraction carries into the exponent if that is to be rounded up.
  const double one = std::ldexp(1.0, f64_layout.fraction_bits);
  double addend = 0;
  if (how.rounding == Narrowing::Rounding::up) addend = one - 1;
  if (how.rounding == Narrowing::Rounding::nearest) addend = one / 2;
  const Value bits = b.bitcast(clipped, f64_layout.integer);
  const Value exponent =
      shift_right(b, b.add(bits, b.like(bits, addend)), f64_layout.fraction_bits);
  const Value code = b.sub(exponent, b.like(exponent, f64_layout.bias - format.bias));
  const Value is_number = b.equal(clipped, how.saturates ? clipped : magnitude);
  return b.select(is_number, code, b.like(code, format.nan));
}

/// The code that a magnitude would have if the type's exponents went on rising.
Value unbounded_code(Builder& b, Value magnitude, const WideFloat& wide,
                     const NarrowFormat& format) {
  const Value bits = b.bitcast(magnitude, wide.integer);
  // Subnormals have the spacing of the least normal exponent.
  const Value least = b.like(bits, wide.bias + 1 - format.bias);
  const Value exponent = b.max(shift_right(b, bits, wide.fraction_bits), least);
  const Value unit = b.bitcast(
      shift_left(b, b.sub(exponent, b.like(bits, format.fraction_bits)), wide.fraction_bits),
      magnitude.dtype());
  const Value units = b.cast(b.apply(ScalarOp::round, {b.div(magnitude, unit)}), wide.integer);
  // The leading one lands in the exponent, and so does a carry.
  return b.add(shift_left(b, b.sub(exponent, least), format.fraction_bits), units);
}

Value float_code(Builder& b, Value x, const NarrowFormat& format, bool saturates) {
  // Integers that f32 would round are far out of range.
  if (x.dtype() != DType::f64) x = b.cast(x, DType::f32);
  const WideFloat& wide = x.dtype() == DType::f64 ? f64_layout : f32_layout;
  const auto number = [&](int value) { return b.scalar(wide.integer, value); };

  const Value magnitude = b.min(b.apply(ScalarOp::abs, {x}), b.like(x, 2 * largest_value(format)));
  Value code = unbounded_code(b, magnitude, wide, format);
  int overflow = format.infinity != 0 ? format.infinity : format.nan;
  if (saturates || overflow == 0) overflow = format.largest;
  code = b.select(b.less(number(format.largest), code), number(overflow), code);
  code = b.select(is_nan(b, x), number(format.nan != 0 ? format.nan : format.largest), code);

  const int sign = 1 << (format.bits - 1);
  Value is_negative = b.less(b.bitcast(x, wide.integer), number(0));
  if (format.nan == sign) is_negative = logical_and(b, is_negative, b.less(number(0), code));
  return b.select(is_negative, b.apply(ScalarOp::bit_or, {code, number(sign)}), code);
}

Value code_of(Builder& b, Value x, const NarrowFormat& format, const Narrowing& how) {
  if (!format.is_float) return integer_code(b, x, format);
  if (format.fraction_bits == 0) return exponent_code(b, x, format, how);
  return float_code(b, x, format, how.saturates);
}

}  // namespace

Value convert(Builder& b, Value x, DType to, const Narrowing& how) {
  if (x.dtype() == to) return x;
  if (is_narrow(x.dtype())) x = decode(b, x);
  if (!is_narrow(to)) return b.cast(x, to);
  return b.bitcast(b.cast(code_of(b, x, format_of(to), how), DType::u8), to);
}

Value unpack_fields(Builder& b, Value bytes, int bits) {
  HT_ASSERT(bytes.dtype() == DType::u8 && bytes.rank() > 0 && 8 % bits == 0);
  if (bits == 8) return bytes;
  const Value shifts = b.cast(b.mul(b.iota(8 / bits), b.symbolic(bits)), DType::u8);
  const Value fields = b.apply(ScalarOp::shift_right, {b.unsqueeze(bytes, {bytes.rank()}), shifts});
  Shape shape = bytes.shape();
  shape.back() *= 8 / bits;
  return b.reshape(low_bits(b, fields, bits), shape);
}

}  // namespace hardtack
