// Operators that read images at places that data chooses.
#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/interpolation.h"
#include "ops/regions.h"
#include "ops/shapes.h"
#include "ops/slicing.h"

namespace hardtack::onnx {
namespace {

Values lower_grid_sample(Builder& b, NodeView& node) {
  const bool is_old = node.opset() < 20;
  GridSampling sampling;
  sampling.taps =
      node.choice<decltype(sampling.taps)>("mode", {{is_old ? "bilinear" : "linear", linear_taps},
                                                    {"nearest", nearest_taps},
                                                    {is_old ? "bicubic" : "cubic", cubic_taps}});
  sampling.beyond = node.choice<Beyond>(
      "padding_mode",
      {{"zeros", Beyond::zeros}, {"border", Beyond::border}, {"reflection", Beyond::reflection}});
  sampling.aligns_corners = node.flag("align_corners");

  const auto widened = [&](Value x) {
    if (is_storage_only(x.dtype())) return b.cast(x, DType::f32);
    return is_float(x.dtype()) ? x : b.cast(x, DType::f64);
  };
  const Value x = widened(node.input(0));
  node.set_output_type(0, node.input(0).dtype());
  return {sample_grid(b, x, widened(node.input(1)), sampling)};
}

Values lower_affine_grid(Builder& b, NodeView& node) {
  const Shape size = to_sizes(b, node.input(1), "size");
  if (size.size() != 4 && size.size() != 5) throw UserError("the size must have 4 or 5 elements");
  const Value grid =
      affine_grid(b, node.input(0), sublist(size, 2, size.size() - 2), node.flag("align_corners"));
  b.require_equal(grid.dim(0), size[0], "there is not one matrix for each image");
  return {grid};
}

Value in_cells(Builder& b, NodeView& node, Value boxes) {
  return scale(b, expect_float(boxes), node.real("spatial_scale", 1));
}

Values lower_roi_align(Builder& b, NodeView& node) {
  const Regions regions{node.input(2),
                        in_cells(b, node, node.input(1)),
                        {node.integer("output_height", 1), node.integer("output_width", 1)}};
  RegionSampling sampling;
  sampling.samples = node.integer("sampling_ratio", 0);
  sampling.takes_largest = node.choice<bool>("mode", {{"avg", false}, {"max", true}});
  sampling.is_legacy =
      node.opset() < 16 || node.choice<bool>("coordinate_transformation_mode",
                                             {{"half_pixel", false}, {"output_half_pixel", true}});
  return {align_regions(b, node.input(0), regions, sampling)};
}

Values lower_max_roi_pool(Builder& b, NodeView& node) {
  const Value rows = expect_rank(node.input(1), 2, "the tensor of regions");
  b.require_equal(rows.dim(1), 5, "a region must be a batch index and four coordinates");
  const Integers bins = node.integers("pooled_shape");
  if (bins.size() != 2) throw UserError("pooled_shape must have 2 sizes");
  const Regions regions{b.cast(take(b, rows, 1, 0), DType::i64),
                        in_cells(b, node, b.slice(rows, 1, 1, 4)),
                        {bins[0], bins[1]}};
  return {max_pool_regions(b, node.input(0), regions)};
}

}  // namespace

OperatorTable sampling_operators() {
  return {
      {"AffineGrid", lower_affine_grid},
      {"GridSample", lower_grid_sample, Halves::kept},
      {"MaxRoiPool", lower_max_roi_pool},
      {"RoiAlign", lower_roi_align},
  };
}

}  // namespace hardtack::onnx
