#include "ops/fourier.h"

#include <cmath>
#include <numbers>

#include "ops/arithmetic.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

/// Up to this length, one product with a matrix is faster than two passes of shorter transforms.
constexpr std::int64_t longest_direct = 512;

/// The sign of the exponent.
enum class Direction : std::int8_t { forward = -1, inverse = 1 };

struct Complex {
  Value real;
  Value imaginary;
};

Value interleave(Builder& b, Value real, Value imaginary) {
  const int last = real.rank();
  return b.concat({b.unsqueeze(real, {last}), b.unsqueeze(imaginary, {last})}, last);
}

/// [rows, columns]: the n-th root of unity to the power of row * column.
Complex roots_of_unity(Builder& b, const Dim& rows, const Dim& columns, const Dim& n,
                       Direction direction, DType dtype) {
  const Value whole = b.symbolic(n);
  const Value product = b.mul(b.iota({rows, columns}, 0), b.iota({rows, columns}, 1));
  const Value phase = b.apply(ScalarOp::rem, {product, whole});
  const Value angle = scale(b, b.div(b.cast(phase, DType::f64), b.cast(whole, DType::f64)),
                            static_cast<int>(direction) * 2 * std::numbers::pi);
  // At each quarter turn the parts are exactly 0 or 1, which a rounded pi would miss.
  const Value is_quarter =
      b.equal(b.apply(ScalarOp::rem, {b.mul(phase, b.symbolic(4)), whole}), b.symbolic(0));
  const auto part = [&](ScalarOp function) {
    const Value value = b.apply(function, {angle});
    return b.cast(b.select(is_quarter, b.apply(ScalarOp::round, {value}), value), dtype);
  };
  return {part(ScalarOp::cos), part(ScalarOp::sin)};
}

/// The greatest factor up to the square root, or 1 if the transform is best left whole.
std::int64_t splitting_factor(const Dim& length) {
  const std::int64_t n = length.as_constant().value_or(0);
  if (n <= longest_direct) return 1;
  auto factor = static_cast<std::int64_t>(std::sqrt(n));
  while (n % factor != 0) --factor;
  return factor;
}

/// From [rows, n, parts] to [rows, bins, 2], as one matrix product.
Value direct_transform(Builder& b, Value x, const Dim& bins, Direction direction) {
  const Dim &n = x.dim(1), &parts = x.dim(2);
  const Complex root = roots_of_unity(b, n, bins, n, direction, x.dtype());
  const Value of_real = interleave(b, root.real, root.imaginary);
  const Value of_imaginary = interleave(b, b.apply(ScalarOp::neg, {root.imaginary}), root.real);
  const Value both = b.concat({b.unsqueeze(of_real, {1}), b.unsqueeze(of_imaginary, {1})}, 1);
  const Value matrix = b.reshape(b.slice(both, 1, 0, parts), {n * parts, bins * 2});
  return b.reshape(b.matmul(b.reshape(x, {x.dim(0), n * parts}), matrix), {x.dim(0), bins, 2});
}

/// The same by Cooley and Tukey: a long signal is a matrix, transformed by columns and then rows.
Value transform(Builder& b, Value x, const Dim& bins, Direction direction) {
  const Dim &rows = x.dim(0), &n = x.dim(1), &parts = x.dim(2);
  const std::int64_t height = splitting_factor(n);
  if (height == 1) return direct_transform(b, x, bins, direction);
  const std::int64_t width = n.value() / height;

  const Value columns = b.move_axis(b.reshape(x, {rows, height, width, parts}), 2, 1);
  const Value inner =
      b.reshape(transform(b, b.reshape(columns, {rows * width, height, parts}), height, direction),
                {rows, width, height, 2});
  const Complex z = {take(b, inner, 3, 0), take(b, inner, 3, 1)};
  const Complex root = roots_of_unity(b, width, height, n, direction, x.dtype());
  const Value turned =
      interleave(b, b.sub(b.mul(z.real, root.real), b.mul(z.imaginary, root.imaginary)),
                 b.add(b.mul(z.real, root.imaginary), b.mul(z.imaginary, root.real)));
  const Value outer = transform(b, b.reshape(b.move_axis(turned, 2, 1), {rows * height, width, 2}),
                                width, direction);
  const Value in_order = b.move_axis(b.reshape(outer, {rows, height, width, 2}), 2, 1);
  return b.slice(b.reshape(in_order, {rows, n, 2}), 1, 0, bins);
}

Value transform_along(Builder& b, Value x, int axis, const Dim& bins, Direction direction) {
  const int time = x.rank() - 2;
  x = b.move_axis(x, axis, time);
  const Shape outer = sub_shape(x.shape(), 0, time);
  const Value rows = b.reshape(x, {element_count(outer), x.dim(time), x.dim(-1)});
  const Value spectra = transform(b, rows, bins, direction);
  return b.move_axis(b.reshape(spectra, joined(outer, {bins, 2})), time, axis);
}

void check_signal(Builder& b, Value x, int axis, const Dim& length) {
  if (axis == expect_float(x).rank() - 1) {
    throw UserError("the last axis holds the parts of a number, and cannot be transformed");
  }
  const std::string message = "the last axis of a signal must have size 1 or 2";
  b.require_at_most(1, x.dim(-1), message);
  b.require_at_most(x.dim(-1), 2, message);
  b.require_at_most(1, length, "the length of a transform must be positive");
  b.require_at_most(length, max_axis_size, "the transform is too long");
}

/// Cuts the end of an axis, or pads it with zeros.
Value with_length(Builder& b, Value x, int axis, const Dim& length) {
  const std::vector<Dim> none(x.rank(), 0);
  std::vector<Dim> after = none;
  after[axis] = max(length - x.dim(axis), 0);
  return b.slice(b.pad(x, none, after, b.like(x, 0)), axis, 0, length);
}

/// The whole spectrum of a real signal: its second half is the conjugate of the first, mirrored.
Value mirrored(Builder& b, Value half, int axis, const Dim& length) {
  const int last = half.rank() - 1;
  const Value bin = b.iota(length);
  const Value opposite = b.sub(b.symbolic(length), bin);
  const Value whole = b.gather(half, b.min(bin, opposite), axis);
  const Value is_negated = logical_and(b, along_axis(b, b.less(opposite, bin), axis, half.rank()),
                                       b.equal(b.iota(half.dim(last)), b.symbolic(1)));
  return b.select(is_negated, b.apply(ScalarOp::neg, {whole}), whole);
}

}  // namespace

Value fourier_transform(Builder& b, Value x, int axis, const Dim& length, bool onesided) {
  check_signal(b, x, axis, length);
  const Dim bins = onesided ? floor_div(length, 2) + 1 : length;
  return transform_along(b, with_length(b, x, axis, length), axis, bins, Direction::forward);
}

Value inverse_fourier_transform(Builder& b, Value x, int axis, const Dim& length, bool onesided) {
  check_signal(b, x, axis, length);
  x = onesided ? mirrored(b, with_length(b, x, axis, floor_div(length, 2) + 1), axis, length)
               : with_length(b, x, axis, length);
  const Value sums = transform_along(b, x, axis, length, Direction::inverse);
  return b.div(b.slice(sums, x.rank() - 1, 0, onesided ? 1 : 2), dim_as(b, length, x.dtype()));
}

Value short_time_transform(Builder& b, Value signal, Value window, const Dim& hop, bool onesided) {
  const Dim& length = window.dim(0);
  b.require_at_most(1, hop, "the step between frames must be positive");
  b.require_at_most(length, signal.dim(1), "the signal is shorter than a frame");
  const Shape grid = {floor_div(signal.dim(1) - length, hop) + 1, length};
  const Value times = b.add(b.mul(b.iota(grid, 0), b.symbolic(hop)), b.iota(grid, 1));
  const Value frames = b.mul(b.gather(signal, times, 1), b.unsqueeze(window, {1}));
  return fourier_transform(b, frames, 2, length, onesided);
}

Value cosine_window(Builder& b, const Dim& size, const Dim& period,
                    const std::vector<double>& terms) {
  const Value turns = b.div(b.cast(b.iota(size), DType::f64), dim_as(b, period, DType::f64));
  Value sum = b.like(turns, terms[0]);
  for (int i = 1; i < std::ssize(terms); ++i) {
    const Value wave = b.apply(ScalarOp::cos, {scale(b, turns, 2 * std::numbers::pi * i)});
    sum = b.add(sum, scale(b, wave, terms[i]));
  }
  return sum;
}

Value mel_filters(Builder& b, const Dim& bands, const Dim& length, Value sample_rate, Value lowest,
                  Value highest) {
  // Mels are proportional to log(1 + hertz / 700), and the factor cancels.
  const Value knee = b.like(lowest, 700);
  const auto pitch = [&](Value hertz) { return b.apply(ScalarOp::log1p, {b.div(hertz, knee)}); };
  const auto count = [&](const Dim& size) { return b.cast(b.iota(size), DType::f64); };
  const Value step = b.div(b.sub(pitch(highest), pitch(lowest)), dim_as(b, bands + 2, DType::f64));
  const Value pitches = b.add(b.mul(count(bands + 2), step), pitch(lowest));
  const Value hertz = b.mul(b.apply(ScalarOp::expm1, {pitches}), knee);
  const Value corners = b.apply(
      ScalarOp::floor, {b.div(b.mul(hertz, dim_as(b, length + 1, DType::f64)), sample_rate)});

  const Value bin = b.unsqueeze(count(floor_div(length, 2) + 1), {1});
  const Value left = b.slice(corners, 0, 0, bands);
  const Value peak = b.slice(corners, 0, 1, bands);
  const Value right = b.slice(corners, 0, 2, bands);
  const Value slope = b.select(b.less(bin, peak), b.div(b.sub(bin, left), b.sub(peak, left)),
                               b.div(b.sub(right, bin), b.sub(right, peak)));
  return b.select(b.equal(bin, peak), b.like(bin, 1), b.max(slope, b.like(bin, 0)));
}

}  // namespace hardtack
