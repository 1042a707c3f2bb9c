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

/// A function that rises within [0, 2], on 2^segment_bits segments from `start` to `end`.
struct Curve {
  Function function;
  double start;
  double end;
  int segment_bits;
};

/// For each segment, its first point and its rise. A level one is added at each end.
Value table_of(Builder& b, const Curve& curve) {
  const std::int64_t segments = std::int64_t{1} << curve.segment_bits;
  const double width = std::ldexp(curve.end - curve.start, -curve.segment_bits);
  const auto point = [&](std::int64_t i) -> std::int64_t {
    const auto place = static_cast<double>(std::clamp<std::int64_t>(i, 0, segments));
    return std::llround(std::ldexp(curve.function(curve.start + width * place), point_bits));
  };
  std::vector<std::int64_t> rows;
  for (std::int64_t i = -1; i <= segments; ++i) {
    HT_ASSERT(0 <= point(i) && point(i) <= point(i + 1) && point(i + 1) <= 2 << point_bits);
    rows.insert(rows.end(), {point(i), point(i + 1) - point(i)});
  }
  // Unsigned numbers are the cheapest to load.
  return b.constant(Tensor::from_integers(DType::u32, {segments + 2, 2}, rows));
}

/// The curve less `drop`, which is 0 or 1. `position` counts segments from 0 on the axis, with
/// between_bits after the binary point. It may have any size, since a gather clamps its indices.
Block interpolate(Builder& b, const Curve& curve, Value position, std::int64_t drop) {
  const std::int64_t row_of_zero =
      1 - std::llround(std::ldexp(curve.start / (curve.end - curve.start), curve.segment_bits));
  const Value rows =
      b.gather(table_of(b, curve), plus(b, shifted(b, position, -between_bits), row_of_zero), 0);
  const auto column = [&](int which) {
    const Value cells = b.slice(rows, position.rank(), which, 1);
    return b.cast(b.reshape(cells, position.shape()), DType::i64);
  };
  const Value first = shifted(b, plus(b, column(0), -(drop << point_bits)), between_bits);
  const Value run = masked(b, position, (1 << between_bits) - 1);
  return {.mantissas = b.add(first, b.mul(column(1), run)),
          .exponent = fixed_exponent(b, position.rank()),
          .unit = 1.0 / one,
          .bound = static_cast<double>((2 - drop) * one),
          .typical = one / 4.0,
          .is_nonnegative = drop == 0};
}

/// For a function that is level beyond +-2^whole_bits.
Block step_curve(Builder& b, const Block& x, Function function, int whole_bits, std::int64_t drop,
                 int bits) {
  const double end = std::ldexp(1.0, whole_bits);
  const Curve curve{function, -end, end, segment_bits_for(bits)};
  const int fraction_bits = curve.segment_bits + between_bits - 1 - whole_bits;
  // A shift to the left, which could overflow, is left out. Where one is due, each mantissa is
  // beyond the table as it is, or else is less than 2^-29 of the bound: a rounding error.
  const Block wide = widened(b, x);
  const Value count = b.max(b.sub(integer(b, -fraction_bits), wide.exponent), integer(b, 0));
  return interpolate(b, curve, shifted_right(b, wide.mantissas, count), drop);
}

double two_to_the(double x) { return std::exp2(x); }
double raised_tanh(double x) { return 1 + std::tanh(x); }
double raised_erf(double x) { return 1 + std::erf(x); }
double gelu_gate(double x) { return raised_erf(x / std::numbers::sqrt2); }
double approximate_gelu_gate(double x) {
  return raised_tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
}

}  // namespace

Block tanh(Builder& b, const Block& x, int bits) {
  return step_curve(b, x, raised_tanh, 3, 1, bits);
}

Block sigmoid(Builder& b, const Block& x, int bits) {
  return scale(b, step_curve(b, scale(b, x, 0.5), raised_tanh, 3, 0, bits), 0.5);
}

Block erf(Builder& b, const Block& x, int bits) { return step_curve(b, x, raised_erf, 2, 1, bits); }

Block gelu(Builder& b, const Block& x, bool tanh_approximation, int bits) {
  const Function gate = tanh_approximation ? approximate_gelu_gate : gelu_gate;
  return multiply(b, x, scale(b, step_curve(b, x, gate, 3, 0, bits), 0.5));
}

Block exp(Builder& b, const Block& x, int bits) {
  const int segment_bits = segment_bits_for(bits) - 3;
  const int fraction_bits = segment_bits + between_bits;
  const Value power =
      to_fixed_point(b, scale(b, x, std::numbers::log2e), power_bits, fraction_bits);
  const Value fraction = masked(b, power, (std::int64_t{1} << fraction_bits) - 1);
  Block result = interpolate(b, {two_to_the, 0, 1, segment_bits}, fraction, 0);
  result.exponent = shifted(b, power, -fraction_bits);
  result.typical = one;
  return result;
}

}  // namespace hardtack::block_float
