#include "import/pixels/conversion.h"

#include <algorithm>

#include "ops/arithmetic.h"
#include "ops/interpolation.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack {
namespace {

// The work is done in this layout.
constexpr std::string_view nhwc = "nhwc";
constexpr int rows_axis = 1;
constexpr int columns_axis = 2;
constexpr int channels_axis = 3;

constexpr double letterbox_grey = 114;

/// An axis that only one of the layouts has is of size 1.
Value change_layout(Builder& b, Value x, std::string from, std::string_view to) {
  for (const char letter : nhwc) {
    const std::size_t axis = from.find(letter);
    const bool is_wanted = to.find(letter) != std::string::npos;
    if (axis == std::string::npos && is_wanted) {
      x = b.unsqueeze(x, {0});
      from.insert(from.begin(), letter);
    } else if (axis != std::string::npos && !is_wanted) {
      x = b.squeeze(x, {static_cast<int>(axis)});
      from.erase(axis, 1);
    }
  }
  Axes permutation;
  for (const char letter : to) permutation.push_back(static_cast<int>(from.find(letter)));
  return b.transpose(x, permutation);
}

/// Along one axis, the frame's `size` pixels become `resized` ones, which begin at `start` among
/// the `wanted` ones of the model.
struct Placement {
  int axis;
  Dim size;
  Dim wanted;
  Dim resized = wanted;
  Dim start = 0;
};

/// `other` is the other axis: unless the frame is stretched, one of the two sets the scale of both.
Placement place(Placement along, const Placement& other, FrameFit fit) {
  if (fit != FrameFit::crop && fit != FrameFit::letterbox) return along;
  const Dim in_proportion = floor_div(2 * along.size * other.wanted + other.size, 2 * other.size);
  if (fit == FrameFit::crop) {
    along.resized = max(in_proportion, along.wanted);
    along.start = -floor_div(along.resized - along.wanted, 2);
  } else {
    along.resized = max(min(in_proportion, along.wanted), 1);
    along.start = floor_div(along.wanted - along.resized, 2);
  }
  return along;
}

/// Reads only the pixels that it needs and widens them afterwards, so the frame is never copied.
class Resizer {
 public:
  Resizer(Builder& b, const Shape& frame, const Dim& height, const Dim& width, FrameFit fit)
      : b_(b), has_margins_(fit == FrameFit::letterbox) {
    const Placement rows{rows_axis, frame[rows_axis], height};
    const Placement columns{columns_axis, frame[columns_axis], width};
    placements_ = {place(rows, columns, fit), place(columns, rows, fit)};
  }

  /// Gives f32.
  Value operator()(Value x) const {
    Value picture = blend(x, 0);
    if (!has_margins_) return picture;
    for (const Placement& along : placements_) {
      if (along.resized == along.wanted) continue;
      const Value at = positions(along);
      const Value is_inside =
          logical_and(b_, b_.less_equal(b_.like(at, 0), at), b_.less(at, length(along.resized)));
      picture = b_.select(spread(is_inside, along), picture, b_.like(picture, letterbox_grey));
    }
    return picture;
  }

 private:
  /// Coordinates are f64: in a large frame, f32 would miss by a visible part of a pixel.
  Value length(const Dim& size) const { return dim_as(b_, size, DType::f64); }

  Value spread(Value vector, const Placement& along) const {
    return along_axis(b_, vector, along.axis, std::ssize(nhwc));
  }

  /// Where each of the model's pixels is in the resized frame.
  Value positions(const Placement& along) const {
    return b_.sub(b_.cast(b_.iota(along.wanted), DType::f64), length(along.start));
  }

  /// Interpolates along the axes of the placements from `first` on.
  Value blend(Value x, std::size_t first) const {
    if (first == placements_.size()) return b_.cast(x, DType::f32);
    const Placement& along = placements_[first];
    if (along.size == along.wanted && along.resized == along.wanted) return blend(x, first + 1);

    const Value half = b_.scalar(DType::f64, 0.5);
    const Value step = b_.div(length(along.size), length(along.resized));
    const Taps taps = linear_taps(b_, b_.sub(b_.mul(b_.add(positions(along), half), step), half));
    // A gather clamps, which repeats the edge.
    const Value before = blend(b_.gather(x, taps[0].cell, along.axis), first + 1);
    const Value after = blend(b_.gather(x, taps[1].cell, along.axis), first + 1);
    const Value share = spread(b_.cast(taps[1].weight, DType::f32), along);
    return b_.add(before, b_.mul(b_.sub(after, before), share));
  }

  Builder& b_;
  bool has_margins_;
  std::vector<Placement> placements_;
};

Value pick_channels(Builder& b, Value x, std::string_view from, std::string_view to) {
  if (from.starts_with(to)) return b.slice(x, channels_axis, 0, std::ssize(to));
  std::vector<Dim> order;
  for (const char colour : to) order.emplace_back(static_cast<std::int64_t>(from.find(colour)));
  if (order == std::vector<Dim>{2, 1, 0}) return b.slice(x, channels_axis, 2, 3, -1);
  return b.gather(x, b.symbolic(order, {std::ssize(to)}), channels_axis);
}

/// A grey result has one channel, whatever `to` is.
Value resize_in_colours(Builder& b, Value x, const Resizer& resize, std::string_view from,
                        std::string_view to) {
  if (from == "gray") return resize(x);
  if (to != "gray") return resize(pick_channels(b, x, from, to));
  const auto part = [&](std::string_view colour, double share) {
    const auto channel = static_cast<std::int64_t>(from.find(colour));
    return scale(b, resize(b.slice(x, channels_axis, channel, 1)), share);
  };
  const Value red = part("r", 0.299);  // BT.601 luma.
  const Value green = part("g", 0.587);
  return b.add(b.add(red, green), part("b", 0.114));
}

Value apply_by_channel(Builder& b, ScalarOp function, Value x, const std::vector<double>& numbers) {
  if (numbers.empty()) return x;
  return b.apply(function,
                 {x, b.constant(Tensor::from_doubles(DType::f32, {std::ssize(numbers)}, numbers))});
}

}  // namespace

Value convert_frame(Builder& b, Value frame, const PixelInput& pixels, const TensorType& wanted) {
  Shape shape;
  for (const char letter : nhwc) {
    const std::size_t axis = pixels.model.layout.find(letter);
    shape.push_back(axis == std::string::npos ? 1 : wanted.shape[axis]);
  }
  Value x = change_layout(b, frame, pixels.frame.layout, nhwc);
  const Resizer resize(b, x.shape(), shape[rows_axis], shape[columns_axis], pixels.fit);
  x = b.broadcast_to(resize_in_colours(b, x, resize, pixels.frame.colours, pixels.model.colours),
                     shape);
  x = apply_by_channel(b, ScalarOp::sub, x, pixels.mean);
  x = apply_by_channel(b, ScalarOp::mul, x, pixels.scale);
  if (!is_float(wanted.dtype)) x = b.apply(ScalarOp::round, {x});
  return change_layout(b, b.cast(x, wanted.dtype), std::string(nhwc), pixels.model.layout);
}

}  // namespace hardtack
