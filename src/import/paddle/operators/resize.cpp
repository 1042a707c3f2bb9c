#include "ops/resize.h"

#include <algorithm>
#include <limits>

#include "import/paddle/operators.h"
#include "import/paddle/operators/layout.h"
#include "ops/arithmetic.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::paddle {
namespace {

/// A scalar for each axis of space, or none. They are f32 unless Paddle 3.3 saved doubles.
Values read_scales(Builder& b, NodeView& node, int count) {
  const Reals listed = node.reals("scale");
  Value given = node.optional_input("Scale");
  if (!given && (listed.empty() || listed.front() <= 0)) return {};
  const auto is_single = [](double scale) { return static_cast<float>(scale) == scale; };
  const DType dtype = given || std::ranges::all_of(listed, is_single) ? DType::f32 : DType::f64;
  if (!given) given = b.constant(Tensor::from_doubles(dtype, {std::ssize(listed)}, listed));
  given = b.broadcast_to(b.cast(given, dtype), {count});
  Values scales;
  for (int i = 0; i < count; ++i) scales.push_back(take(b, given, 0, i));
  return scales;
}

/// The new size of each axis of space in `x`, whose channels come first. As in Paddle, a scale
/// that OutSize overrules still says where the samples lie.
std::vector<ResizedAxis> resized_axes(Builder& b, NodeView& node, Value x) {
  const int count = expect_min_rank(x, 3, "the input").rank() - 2;
  const Integers listed = {node.integer("out_d", -1), node.integer("out_h", -1),
                           node.integer("out_w", -1)};
  if (count > std::ssize(listed)) throw UserError("{} has too many axes to resize", x.type());
  Values scales = read_scales(b, node, count);
  if (node.has("SizeTensor")) scales.clear();
  const Values sizes = node.integer_scalars({"SizeTensor", "OutSize"});
  if (!sizes.empty() && std::ssize(sizes) != count) {
    throw UserError("there are {} sizes for {} axes", sizes.size(), count);
  }
  std::vector<ResizedAxis> targets;
  for (int i = 0; i < count; ++i) {
    ResizedAxis target{.axis = i + 2, .size = listed[listed.size() - count + i]};
    if (!scales.empty()) target.scale = scales[i];
    if (!sizes.empty()) {
      target.size = to_size(b, sizes[i], "size");
    } else if (target.scale) {
      target.size = scaled_size(b, x.dim(target.axis), target.scale);
    }
    b.require_at_most(1, target.size, "a new size is not positive");
    b.require_at_most(1, x.dim(target.axis), "an empty axis cannot be resized");
    targets.push_back(target);
  }
  return targets;
}

/// Whatever the scales are, the same sizes give a copy.
Value keeps_sizes(Builder& b, Value x, const std::vector<ResizedAxis>& targets) {
  Value all = b.scalar(DType::boolean, 1);
  for (const ResizedAxis& target : targets) {
    all = logical_and(b, all, b.equal(b.symbolic(target.size), b.symbolic(x.dim(target.axis))));
  }
  return all;
}

/// How many times each element is repeated, if that is all that happens to the axis.
std::optional<std::int64_t> repeats_of(const ResizedAxis& target, const Dim& size) {
  const std::optional<std::int64_t> factor =
      target.size == size ? 1 : floor_div(target.size, size).as_constant();
  if (!factor || *factor < 1 || size * *factor != target.size) return std::nullopt;
  const auto times = static_cast<double>(*factor);
  if (target.scale && known_splat(target.scale) != times) return std::nullopt;
  // A step that is rounded down falls short of some inputs.
  return static_cast<float>(1 / times) * times >= 1 ? factor : std::nullopt;
}

/// The last bit of a coordinate decides which input is taken, so these are Paddle's very sums: it
/// multiplies by a step in float32, where ONNX divides by a scale.
Values lower_nearest_interp(Builder& b, NodeView& node) {
  node.choice<bool>("interp_method", {{"nearest", true}});
  node.ignore("align_mode");
  const bool aligns_corners = node.flag("align_corners", true);
  const Layout layout(node);
  Value x = layout.to_channels_first(b, node.input());
  const std::vector<ResizedAxis> targets = resized_axes(b, node, x);
  const auto length = [&](const Dim& size) { return dim_as(b, size, DType::f32); };
  const auto inverse = [&](Value scale) {
    return b.cast(b.div(b.like(scale, 1), scale), DType::f32);
  };
  const Value is_copy = keeps_sizes(b, x, targets);
  for (const ResizedAxis& target : targets) {
    const Dim size = x.dim(target.axis);
    const std::optional<std::int64_t> repeats = repeats_of(target, size);
    if (repeats && (!aligns_corners || *repeats == 1)) {
      x = repeat_each(b, x, target.axis, *repeats);
      continue;
    }
    const Value step = aligns_corners ? b.div(length(size - 1), length(max(target.size - 1, 1)))
                       : target.scale ? b.select(is_copy, length(1), inverse(target.scale))
                                      : b.div(length(size), length(target.size));
    Value at = b.mul(b.cast(b.iota(target.size), DType::f32), step);
    if (aligns_corners) at = b.add(at, b.like(at, 0.5));
    x = b.gather(x, b.cast(at, DType::i64), target.axis);
  }
  return {layout.restore(b, x)};
}

Values lower_smooth_interp(Builder& b, NodeView& node) {
  const auto interpolation =
      node.choice<Interpolation>("interp_method", {{"bilinear", Interpolation::linear},
                                                   {"linear", Interpolation::linear},
                                                   {"trilinear", Interpolation::linear},
                                                   {"bicubic", Interpolation::cubic}});
  const bool is_asymmetric =
      node.integer("align_mode", 1) == 1 && interpolation == Interpolation::linear;
  const Coordinates coordinates = node.flag("align_corners", true) ? Coordinates::align_corners
                                  : is_asymmetric                  ? Coordinates::asymmetric
                                                                   : Coordinates::half_pixel;
  const Layout layout(node);
  const Value x = layout.to_channels_first(b, expect_float(node.input()));
  std::vector<ResizedAxis> targets = resized_axes(b, node, x);
  const Value is_copy = keeps_sizes(b, x, targets);
  for (ResizedAxis& target : targets) {
    const Dim& size = x.dim(target.axis);
    // Doubling neither keeps the size nor leaves one output, so its scale stays a constant.
    if (target.scale && known_splat(target.scale).value_or(0) >= 2) continue;
    if (target.scale) target.scale = b.select(is_copy, b.like(target.scale, 1), target.scale);
    if (coordinates != Coordinates::half_pixel || provably_lt(1, target.size)) continue;
    // Paddle takes a lone output from the input's near edge, as an endless scale would.
    const Value scale =
        target.scale ? target.scale
                     : b.div(dim_as(b, target.size, DType::f32), dim_as(b, size, DType::f32));
    target.scale = b.select(b.equal(b.symbolic(target.size), b.symbolic(1)),
                            b.like(scale, std::numeric_limits<double>::infinity()), scale);
  }
  return {layout.restore(
      b, resize(b, x, targets, {.interpolation = interpolation, .coordinates = coordinates}))};
}

}  // namespace

OperatorTable resize_operators() {
  return {
      {"bicubic_interp_v2 bilinear_interp_v2 linear_interp_v2 trilinear_interp_v2",
       "bicubic_interp bilinear_interp linear_interp trilinear_interp", lower_smooth_interp,
       "X OutSize SizeTensor Scale"},
      {"nearest_interp_v2", "nearest_interp", lower_nearest_interp, "X OutSize SizeTensor Scale"},
  };
}

}  // namespace hardtack::paddle
