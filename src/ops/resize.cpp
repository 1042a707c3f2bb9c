#include "ops/resize.h"

#include <cmath>

#include "ops/arithmetic.h"
#include "ops/reductions.h"
#include "ops/shapes.h"

namespace hardtack {
namespace {

/// Resamples one axis. Coordinates are f32 unless the data is f64, as in the frameworks.
class AxisResampler {
 public:
  AxisResampler(Builder& b, Value x, const ResizedAxis& target, const Resampling& how)
      : b_(b),
        x_(x),
        target_(target),
        how_(how),
        size_(x.dim(target.axis)),
        real_(x.dtype() == DType::f64 ? DType::f64 : DType::f32),
        scale_(target.scale ? b.cast(target.scale, real_)
                            : b.div(length(target.size), length(size_))) {}

  Value resample() const {
    if (const std::optional<std::int64_t> factor = whole_factor()) {
      if (*factor == 1 && keeps_positions()) return x_;
      if (repeats_elements()) return repeat_each(b_, x_, target_.axis, *factor);
    }
    b_.require_at_most(min(target_.size, 1), size_, "an empty axis cannot be resized");
    const Value at = source_coordinates();
    if (how_.interpolation == Interpolation::nearest) return sample(nearest(at));
    return how_.antialias ? filter_widely(at) : filter(at);
  }

  /// Which outputs lie in the input, ready to be broadcast against the result.
  Value outputs_inside() const {
    return b_.reshape(is_inside(source_coordinates()), trailing({target_.size}));
  }

 private:
  /// Where each output lies in the input.
  Value source_coordinates() const {
    const Value i = b_.cast(b_.iota(target_.size), real_);
    const Value centre = b_.div(b_.add(i, number(0.5)), scale_);
    const Value half_pixel = b_.sub(centre, number(0.5));
    const Value is_alone = b_.equal(b_.symbolic(target_.size), b_.symbolic(1));
    const Value last = length(size_ - 1);
    const Value gaps = length(max(target_.size - 1, 1));
    switch (how_.coordinates) {
      case Coordinates::half_pixel: return half_pixel;
      case Coordinates::half_pixel_symmetric: {
        const Value kept = b_.div(length(target_.size), b_.mul(scale_, length(size_)));
        return b_.add(b_.mul(scale(b_, length(size_), 0.5), b_.sub(number(1), kept)), half_pixel);
      }
      case Coordinates::pytorch_half_pixel: return b_.select(is_alone, number(0), half_pixel);
      case Coordinates::half_pixel_unshifted: return centre;
      case Coordinates::align_corners: return b_.div(b_.mul(i, last), gaps);
      case Coordinates::asymmetric: return b_.div(i, scale_);
      case Coordinates::crop: {
        const Value start = b_.cast(target_.start, real_);
        const Value end = b_.cast(target_.end, real_);
        const Value offset = b_.div(b_.mul(b_.mul(i, b_.sub(end, start)), last), gaps);
        return b_.select(is_alone, b_.mul(scale(b_, b_.add(start, end), 0.5), last),
                         b_.add(b_.mul(start, last), offset));
      }
    }
    HT_UNREACHABLE();
  }

  Value number(double value) const { return b_.scalar(real_, value); }
  Value length(const Dim& size) const { return dim_as(b_, size, real_); }
  Value floor(Value x) const { return b_.apply(ScalarOp::floor, {x}); }
  Value ceil(Value x) const { return b_.apply(ScalarOp::ceil, {x}); }

  /// `shape`, with a 1 for each axis that follows ours.
  Shape trailing(const Shape& shape) const {
    return joined(shape, Shape(x_.rank() - target_.axis - 1, 1));
  }

  /// The scale, if it is a known whole number.
  std::optional<std::int64_t> whole_factor() const {
    const std::optional<std::int64_t> factor =
        target_.size == size_ ? 1 : floor_div(target_.size, size_).as_constant();
    if (!factor || *factor < 1 || size_ * *factor != target_.size) return std::nullopt;
    if (target_.scale && known_splat(target_.scale) != static_cast<double>(*factor)) {
      return std::nullopt;
    }
    return factor;
  }

  /// Whether a scale of 1 changes nothing.
  bool keeps_positions() const {
    if (how_.coordinates != Coordinates::crop) return true;
    return known_splat(target_.start) == 0.0 && known_splat(target_.end) == 1.0;
  }

  /// Whether a whole scale makes output i the input floor(i / scale).
  bool repeats_elements() const {
    if (how_.interpolation != Interpolation::nearest) return false;
    switch (how_.coordinates) {
      case Coordinates::half_pixel:
      case Coordinates::half_pixel_symmetric:
      case Coordinates::pytorch_half_pixel:
        return how_.rounding == Rounding::half_down || how_.rounding == Rounding::half_up;
      case Coordinates::half_pixel_unshifted:
      case Coordinates::asymmetric:
        return how_.rounding == Rounding::down || how_.rounding == Rounding::by_scale;
      default: return false;
    }
  }

  Value is_inside(Value at) const {
    return logical_and(b_, b_.less_equal(number(0), at), b_.less_equal(at, length(size_ - 1)));
  }

  /// A gather clamps, which repeats the edge.
  Value sample(Value at) const { return b_.gather(x_, b_.cast(at, DType::i64), target_.axis); }

  Value nearest(Value at) const {
    const Value below = floor(at);
    const Value fraction = b_.sub(at, below);
    switch (how_.rounding) {
      case Rounding::half_down: return b_.select(b_.less(number(0.5), fraction), ceil(at), below);
      case Rounding::half_up: return b_.select(b_.less(fraction, number(0.5)), below, ceil(at));
      case Rounding::down: return below;
      case Rounding::up: return ceil(at);
      case Rounding::by_scale: return b_.select(b_.less(scale_, number(1)), ceil(at), below);
    }
    HT_UNREACHABLE();
  }

  /// How far the filter reaches on each side.
  int radius() const { return how_.interpolation == Interpolation::linear ? 1 : 2; }

  /// The weight of the input `tap`, which is `offset` away in the filter's own units.
  Value weight(Value tap, Value offset) const {
    const Value d = b_.apply(ScalarOp::abs, {offset});
    Value value = b_.sub(number(1), d);
    if (how_.interpolation == Interpolation::cubic) {
      // Keys' cubic convolution kernel, with its root at 1 taken out of both pieces.
      const double a = how_.cubic_coefficient;
      const Value near = b_.sub(b_.add(number(1), d), scale(b_, square(b_, d), a + 2));
      const Value far = scale(b_, square(b_, b_.sub(d, number(2))), -a);
      value = b_.mul(value, b_.select(b_.less(d, number(1)), near, far));
    }
    Value counts = b_.less(d, number(radius()));
    if (how_.excludes_outside) counts = logical_and(b_, counts, is_inside(tap));
    return b_.select(counts, value, number(0));
  }

  /// With the taps written out, so that they fuse.
  Value filter(Value at) const {
    Value sum;
    Value total = number(0);
    for (int offset = 1 - radius(); offset <= radius(); ++offset) {
      const Value tap = b_.add(floor(at), number(offset));
      const Value share = b_.reshape(weight(tap, b_.sub(tap, at)), trailing({target_.size}));
      const Value term = b_.mul(sample(tap), share);
      sum = sum ? b_.add(sum, term) : term;
      total = b_.add(total, share);
    }
    return how_.excludes_outside ? b_.div(sum, total) : sum;
  }

  /// With the taps along an axis of their own, since the scale decides how many there are.
  Value filter_widely(Value at) const {
    const Value squeeze = b_.min(scale_, number(1));
    const Value reach = b_.min(ceil(b_.div(number(radius()), squeeze)), number(1 << 24));
    const Dim count = 2 * to_size(b_, b_.cast(reach, DType::i64), "taps");
    const Value centre = b_.unsqueeze(at, {1});
    const Value first = b_.sub(b_.add(floor(centre), number(1)), reach);
    const Value taps = b_.add(first, b_.cast(b_.iota(count), real_));
    const Value shares = weight(taps, b_.mul(b_.sub(taps, centre), squeeze));
    const Value normal = b_.div(shares, reduce_sum(b_, shares, {1}));
    const Value terms = b_.mul(sample(taps), b_.reshape(normal, trailing(taps.shape())));
    return b_.squeeze(reduce_sum(b_, terms, {target_.axis + 1}), {target_.axis + 1});
  }

  Builder& b_;
  Value x_;
  const ResizedAxis& target_;
  const Resampling& how_;
  Dim size_;
  DType real_;
  Value scale_;
};

}  // namespace

Dim scaled_size(Builder& b, const Dim& size, Value scale) {
  b.require_all(b.less(b.like(scale, 0), scale), "a scale is not positive");
  // A scale such as 2 or 0.25 is exact, and keeps the size a formula.
  constexpr std::int64_t unit = 64;
  if (const std::optional<double> known = known_splat(scale)) {
    const double units = *known * unit;
    if (units == std::floor(units) && std::abs(units) <= max_axis_size) {
      return floor_div(size * static_cast<std::int64_t>(units), unit);
    }
  }
  return to_size(b, b.cast(b.mul(dim_as(b, size, scale.dtype()), scale), DType::i64), "size");
}

Value resize(Builder& b, Value x, const std::vector<ResizedAxis>& axes, const Resampling& how) {
  const DType dtype = x.dtype();
  const bool mixes_integers = how.interpolation != Interpolation::nearest && !is_float(dtype);
  if (mixes_integers) x = b.cast(x, size_of(dtype) < 4 ? DType::f32 : DType::f64);
  for (const ResizedAxis& axis : axes) {
    const AxisResampler resampler(b, x, axis, how);
    x = resampler.resample();
    if (how.coordinates == Coordinates::crop) {
      x = b.select(resampler.outputs_inside(), x, b.like(x, how.outside_value));
    }
  }
  return mixes_integers ? b.cast(b.apply(ScalarOp::round, {x}), dtype) : x;
}

}  // namespace hardtack
