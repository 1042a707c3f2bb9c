#include "ops/resize.h"

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::onnx {
namespace {

/// Exporters give an empty tensor for an input that they mean to leave out.
Value nonempty_input(NodeView& node, int position) {
  const Value given = node.optional_input(position);
  return given && element_count(given.shape()) != Dim(0) ? given : Value{};
}

Interpolation interpolation_of(NodeView& node) {
  return node.choice<Interpolation>("mode", {{"nearest", Interpolation::nearest},
                                             {"linear", Interpolation::linear},
                                             {"cubic", Interpolation::cubic}});
}

Resampling read_resampling(NodeView& node) {
  return {
      .interpolation = interpolation_of(node),
      .coordinates =
          node.choice<Coordinates>("coordinate_transformation_mode",
                                   {{"half_pixel", Coordinates::half_pixel},
                                    {"half_pixel_symmetric", Coordinates::half_pixel_symmetric},
                                    {"pytorch_half_pixel", Coordinates::pytorch_half_pixel},
                                    {"tf_half_pixel_for_nn", Coordinates::half_pixel_unshifted},
                                    {"align_corners", Coordinates::align_corners},
                                    {"asymmetric", Coordinates::asymmetric},
                                    {"tf_crop_and_resize", Coordinates::crop}}),
      .rounding =
          node.choice<Rounding>("nearest_mode", {{"round_prefer_floor", Rounding::half_down},
                                                 {"round_prefer_ceil", Rounding::half_up},
                                                 {"floor", Rounding::down},
                                                 {"ceil", Rounding::up}}),
      .cubic_coefficient = node.real("cubic_coeff_a", -0.75F),
      .excludes_outside = node.flag("exclude_outside"),
      .antialias = node.flag("antialias"),
      .outside_value = node.real("extrapolation_value", 0),
  };
}

std::vector<ResizedAxis> by_scales(Builder& b, Value x, const Axes& axes, Value scales) {
  scales = b.expect_shape(b.cast(expect_float(scales), DType::f32), {std::ssize(axes)},
                          "there is not one scale for each axis");
  std::vector<ResizedAxis> targets;
  for (const int axis : axes) {
    const Value scale = take(b, scales, 0, std::ssize(targets));
    targets.push_back({axis, scaled_size(b, x.dim(axis), scale), scale});
  }
  return targets;
}

/// With `common`, every axis takes the least or the greatest of the scales.
std::vector<ResizedAxis> by_sizes(Builder& b, Value x, const Axes& axes, Value given,
                                  std::optional<ScalarOp> common) {
  const Shape sizes = to_sizes(b, given, "size");
  if (sizes.size() != axes.size()) {
    throw UserError("there are {} sizes for {} axes", sizes.size(), axes.size());
  }
  std::vector<ResizedAxis> targets;
  for (std::size_t i = 0; i < axes.size(); ++i) targets.push_back({axes[i], sizes[i]});
  if (!common) return targets;

  const auto old_size = [&](int axis) { return dim_as(b, x.dim(axis), DType::f32); };
  Value scale;
  for (const ResizedAxis& target : targets) {
    const Value ratio = b.div(dim_as(b, target.size, DType::f32), old_size(target.axis));
    scale = scale ? b.apply(*common, {scale, ratio}) : ratio;
  }
  for (ResizedAxis& target : targets) {
    const Value rounded = b.add(b.mul(scale, old_size(target.axis)), b.like(scale, 0.5));
    target.size = to_size(b, b.cast(rounded, DType::i64), "size");
    target.scale = scale;
  }
  return targets;
}

/// Upsample, and Resize in opset 10.
Values lower_upsample(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const std::vector<double> listed =
      node.opset() < 9 ? node.reals("scales") : std::vector<double>{};
  const Value scales =
      node.opset() < 9 ? b.constant(Tensor::from_doubles(DType::f32, {std::ssize(listed)}, listed))
                       : node.input(1);
  const Resampling how{interpolation_of(node), Coordinates::asymmetric, Rounding::by_scale};
  return {resize(b, x, by_scales(b, x, axis_range(0, x.rank()), scales), how)};
}

Values lower_resize(Builder& b, NodeView& node) {
  if (node.opset() < 11) return lower_upsample(b, node);
  const Value x = node.input(0);
  const Resampling how = read_resampling(node);
  const Integers listed = node.integers("axes", Integers{});
  const Axes axes = listed.empty() ? axis_range(0, x.rank()) : normalize_axes(listed, x.rank());
  const auto common = node.choice<std::optional<ScalarOp>>(
      "keep_aspect_ratio_policy",
      {{"stretch", std::nullopt}, {"not_larger", ScalarOp::min}, {"not_smaller", ScalarOp::max}});

  const Value scales = nonempty_input(node, 2);
  const Value sizes = nonempty_input(node, 3);
  if (!scales == !sizes) throw UserError("it must have either scales or sizes");
  std::vector<ResizedAxis> targets =
      scales ? by_scales(b, x, axes, scales) : by_sizes(b, x, axes, sizes, common);

  if (how.coordinates == Coordinates::crop) {
    const std::int64_t count = std::ssize(axes);
    const Value region = b.expect_shape(expect_float(node.input(1)), {2 * count},
                                        "roi does not have a start and an end for each axis");
    for (std::int64_t i = 0; i < count; ++i) {
      targets[i].start = take(b, region, 0, i);
      targets[i].end = take(b, region, 0, count + i);
    }
  }
  return {resize(b, x, targets, how)};
}

}  // namespace

OperatorTable resize_operators() {
  return {
      {"Resize", lower_resize},
      {"Upsample", lower_upsample},
  };
}

}  // namespace hardtack::onnx
