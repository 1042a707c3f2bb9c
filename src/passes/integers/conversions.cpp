#include "passes/integers/conversions.h"

#include <algorithm>
#include <cmath>

namespace hardtack::block_float {
namespace {

// The fields of an f32.
constexpr int fraction_width = 23;
constexpr std::int64_t hidden_bit = std::int64_t{1} << fraction_width;
constexpr std::int64_t sign_bit = std::int64_t{1} << 31;
constexpr std::int64_t infinity = 255 * hidden_bit;
constexpr int exponent_bias = 127;

Value word_of(Builder& b, Value x) {
  return b.cast(b.bitcast(b.cast(x, DType::f32), DType::u32), DType::i64);
}

Value float_of(Builder& b, Value word) { return b.bitcast(b.cast(word, DType::u32), DType::f32); }

/// The exponent under which `x` has a mantissa of wide_bits.
std::int64_t exponent_for(double x) {
  if (x == 0) return exponent_of_zero;
  return std::isinf(x) ? exponent_of_infinity : std::ilogb(x) + 1 - wide_bits;
}

std::int64_t mantissa_for(double x, std::int64_t exponent) {
  return std::llround(std::isinf(x) ? std::copysign(std::ldexp(1.0, wide_bits - 1), x)
                                    : std::ldexp(x, static_cast<int>(-exponent)));
}

}  // namespace

double largest_magnitude(const Tensor& tensor) {
  double largest = 0;
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const double size = std::abs(tensor.double_at(i));
    if (std::isnan(size)) return size;
    largest = std::max(largest, size);
  }
  return largest;
}

Block from_floats(Builder& b, Value x) {
  const Value word = word_of(b, x);
  const Value magnitude = masked(b, word, sign_bit - 1);
  b.require_all(b.less_equal(magnitude, integer(b, infinity)),
                "a value is NaN, which integer arithmetic cannot hold");

  // Each of these reads the word alone, so that kernels share no step that would have to be stored.
  const Value field = masked(b, shifted(b, word, -fraction_width), 255);
  const Value size = b.select(b.equal(masked(b, word, infinity), integer(b, 0)), integer(b, 0),
                              plus(b, masked(b, word, hidden_bit - 1), hidden_bit));
  return {.mantissas =
              b.select(b.less(word, integer(b, sign_bit)), size, b.apply(ScalarOp::neg, {size})),
          .exponent =
              b.select(b.equal(field, integer(b, 255)), integer(b, exponent_of_infinity), field),
          .unit = std::ldexp(1.0, -exponent_bias - fraction_width),
          .bound = 2 * hidden_bit,
          .typical = hidden_bit};
}

Block from_constant(Builder& b, const Tensor& constant) {
  const double largest = largest_magnitude(constant);
  HT_ASSERT(!std::isnan(largest));
  const bool is_ordinary = largest <= largest_ordinary_constant;
  std::vector<std::int64_t> mantissas;
  std::vector<std::int64_t> exponents;
  for (std::int64_t i = 0; i < constant.size(); ++i) {
    const double element = constant.double_at(i);
    exponents.push_back(exponent_for(is_ordinary ? largest : element));
    mantissas.push_back(mantissa_for(element, exponents.back()));
  }
  const auto tensor_of = [&](const std::vector<std::int64_t>& elements) {
    return b.constant(Tensor::from_integers(DType::i64, constant.extents(), elements));
  };
  Block result{.mantissas = tensor_of(mantissas),
               .exponent = is_ordinary ? fixed_exponent(b, constant.rank()) : tensor_of(exponents),
               .is_nonnegative = std::ranges::min(mantissas) >= 0};
  if (largest == 0) return result;
  if (is_ordinary) result.unit = std::ldexp(1.0, static_cast<int>(exponents[0]));
  result.bound = std::ldexp(1.0, wide_bits);
  result.typical = result.bound / 4;
  return result;
}

Block from_integers(Builder& b, Value x) {
  const int width = x.dtype() == DType::boolean ? 1 : bit_width(x.dtype());
  HT_ASSERT(width <= 32);
  const bool is_signed = is_signed_integer(x.dtype());
  const double bound = is_signed ? std::ldexp(1.0, width - 1) : std::ldexp(1.0, width) - 1;
  // Wide types mostly hold small numbers.
  return {.mantissas = b.cast(x, DType::i64),
          .exponent = fixed_exponent(b, x.rank()),
          .bound = bound,
          .typical = std::min(bound / 4, 64.0),
          .is_nonnegative = !is_signed};
}

Value to_floats(Builder& b, const Block& x) {
  const Block whole = in_whole_units(b, without_factors(b, x));
  const Value zero = integer(b, 0);
  const Value word = word_of(b, whole.mantissas);
  const Value scaling = shifted(b, whole.exponent, fraction_width);
  const Value is_zero = b.equal(whole.mantissas, zero);

  const std::optional<double> exponent = known_splat(whole.exponent);
  if (exponent && *exponent > -exponent_bias && *exponent + whole.bits() <= exponent_bias) {
    return float_of(b, b.select(is_zero, zero, b.add(word, scaling)));
  }
  const Value magnitude = b.add(masked(b, word, sign_bit - 1), scaling);
  const Value vanishes =
      b.apply(ScalarOp::bit_or, {is_zero, b.less(magnitude, integer(b, hidden_bit))});
  const Value signed_word =
      b.add(b.min(magnitude, integer(b, infinity)), masked(b, word, sign_bit));
  return float_of(b, b.select(vanishes, zero, signed_word));
}

Value to_fixed_point(Builder& b, const Block& x, int whole_bits, int fraction_bits) {
  const int bits = whole_bits + fraction_bits;
  HT_ASSERT(bits <= most_bits);
  const Block whole = in_whole_units(b, x);
  const Value shift = plus(b, whole.exponent, fraction_bits);
  const Value down = b.max(b.apply(ScalarOp::neg, {shift}), integer(b, 0));
  // Clamping comes before the shift to the left, which therefore cannot overflow.
  const Value up = clamped(b, shift, 0, bits);
  const Value limit = power_of_two(b, b.sub(integer(b, bits), up));
  Value result = b.min(shifted_right(b, whole.mantissas, down), limit);
  if (!whole.is_nonnegative) result = b.max(result, b.apply(ScalarOp::neg, {limit}));
  return b.mul(result, power_of_two(b, up));
}

}  // namespace hardtack::block_float
