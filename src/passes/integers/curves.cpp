#include "passes/integers/curves.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "passes/integers/arithmetic.h"
#include "passes/integers/conversions.h"

namespace hardtack::block_float {
namespace {

/// Of a point in a table, after the binary point.
constexpr int point_bits = 24;
/// Of a position between two points.
constexpr int between_bits = 20;
/// The mantissa of 1 in what interpolate() gives.
constexpr std::int64_t one = std::int64_t{1} << (point_bits + between_bits);
/// 2^(2^8) is far beyond a float.
constexpr int power_bits = 8;

using Function = double (*)(double);

/// A table has two to this power segments.
int segment_bits_for(int bits) { return std::max(7, bits / 2 + 2); }

/// `function`, whose values are within [0, 2], at `start` + `length` * position / 2^(segment_bits +
/// between_bits). That fraction is within [0, 1].
Block interpolate(Builder& b, Value position, Function function, double start, double length,
                  int segment_bits) {
  // The very end is the start of one more segment.
  const std::int64_t segments = std::int64_t{1} << segment_bits;
  std::vector<std::int64_t> points;
  for (std::int64_t i = 0; i <= segments + 1; ++i) {
    const double at = start + std::ldexp(length * std::min(i, segments), -segment_bits);
    points.push_back(std::llround(std::ldexp(function(at), point_bits)));
    HT_ASSERT(points.back() >= 0 && points.back() <= 2 << point_bits);
  }
  // Unsigned numbers are the cheapest to load.
  const Value table = b.constant(Tensor::from_integers(DType::u32, {std::ssize(points)}, points));
  const auto point = [&](Value index) { return b.cast(b.gather(table, index, 0), DType::i64); };

  const Value segment = shifted(b, position, -between_bits);
  const Value left = point(segment);
  const Value rise = b.sub(point(plus(b, segment, 1)), left);
  const Value run = masked(b, position, (1 << between_bits) - 1);
  return {.mantissas = b.add(shifted(b, left, between_bits), b.mul(rise, run)),
          .exponent = fixed_exponent(b, position.rank()),
          .unit = 1.0 / one,
          .bound = 2.0 * one,
          .typical = one / 4.0,
          .is_nonnegative = true};
}

/// For a function that rises from 0 to 2, and is level beyond +-2^whole_bits.
Block step_curve(Builder& b, const Block& x, Function function, int whole_bits, int bits) {
  const int segment_bits = segment_bits_for(bits);
  const int half_bits = segment_bits + between_bits - 1;
  const Value centred = to_fixed_point(b, x, whole_bits, half_bits - whole_bits);
  const double end = std::ldexp(1.0, whole_bits);
  return interpolate(b, plus(b, centred, std::int64_t{1} << half_bits), function, -end, 2 * end,
                     segment_bits);
}

Block minus_one(Builder& b, Block x) {
  x.mantissas = plus(b, x.mantissas, -one);
  x.bound = one;
  x.is_nonnegative = false;
  return x;
}

double raised_tanh(double x) { return 1 + std::tanh(x); }
double raised_erf(double x) { return 1 + std::erf(x); }
double gelu_gate(double x) { return raised_erf(x / std::numbers::sqrt2); }
double approximate_gelu_gate(double x) {
  return raised_tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
}

}  // namespace

Block tanh(Builder& b, const Block& x, int bits) {
  return minus_one(b, step_curve(b, x, raised_tanh, 3, bits));
}

Block sigmoid(Builder& b, const Block& x, int bits) {
  return scale(b, step_curve(b, scale(b, x, 0.5), raised_tanh, 3, bits), 0.5);
}

Block erf(Builder& b, const Block& x, int bits) {
  return minus_one(b, step_curve(b, x, raised_erf, 2, bits));
}

Block gelu(Builder& b, const Block& x, bool tanh_approximation, int bits) {
  const Function gate = tanh_approximation ? approximate_gelu_gate : gelu_gate;
  return multiply(b, x, scale(b, step_curve(b, x, gate, 3, bits), 0.5));
}

Block exp(Builder& b, const Block& x, int bits) {
  const int segment_bits = segment_bits_for(bits) - 3;
  const int fraction_bits = segment_bits + between_bits;
  const Value power =
      to_fixed_point(b, scale(b, x, std::numbers::log2e), power_bits, fraction_bits);
  const Value fraction = masked(b, power, (std::int64_t{1} << fraction_bits) - 1);
  Block result = interpolate(
      b, fraction, [](double t) { return std::exp2(t); }, 0, 1, segment_bits);
  result.exponent = shifted(b, power, -fraction_bits);
  result.typical = one;
  return result;
}

}  // namespace hardtack::block_float
