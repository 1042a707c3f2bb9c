// Operators that pick elements by their values.
#include "ops/selection.h"

#include "import/onnx/operators.h"
#include "ops/arithmetic.h"
#include "ops/ordering.h"
#include "ops/shapes.h"
#include "ops/suppression.h"

namespace hardtack::onnx {
namespace {

struct AlongAxis {
  Value x;
  int axis;
};

/// The first input, which is flattened if the node names no axis.
AlongAxis input_along_axis(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  if (node.has("axis")) return {x, node.axis(x.rank())};
  return {flatten(b, x), 0};
}

Values lower_top_k(Builder& b, NodeView& node) {
  node.ignore({"sorted"});  // If it is 0, any order will do.
  const Value x = node.input(0);
  const int axis = node.axis(x.rank(), -1);
  const Dim k = node.opset() < 10 ? Dim(node.integer("k")) : to_size(b, node.input(1), "k");
  const TopK best = top_k(b, x, k, axis, node.flag("largest", true));
  return {best.values, best.indices};
}

Values lower_non_zero(Builder& b, NodeView& node) { return {nonzero(b, node.input(0))}; }

Values lower_compress(Builder& b, NodeView& node) {
  const auto [x, axis] = input_along_axis(b, node);
  return {compress(b, x, node.input(1), axis)};
}

Values lower_unique(Builder& b, NodeView& node) {
  const auto [x, axis] = input_along_axis(b, node);
  const Unique found = unique(b, x, axis, node.flag("sorted", true));
  return {found.values, found.first_indices, found.inverse, found.counts};
}

Values lower_non_max_suppression(Builder& b, NodeView& node) {
  const Value boxes = expect_float(node.input(0));
  const Value scores = expect_float(node.input(1));
  const auto scalar_or = [&](int position, Value fallback) {
    const Value given = node.optional_input(position);
    return given ? to_scalar(b, given) : fallback;
  };
  const Suppression options = {
      .most_per_class = scalar_or(2, b.symbolic(0)),
      .overlap_threshold = scalar_or(3, b.like(boxes, 0)),
      .score_threshold = scalar_or(4, {}),
      .centered = node.flag("center_point_box"),
  };
  return {non_max_suppression(b, boxes, scores, options)};
}

}  // namespace

OperatorTable selection_operators() {
  return {
      {"Compress", lower_compress, Halves::kept}, {"NonMaxSuppression", lower_non_max_suppression},
      {"NonZero", lower_non_zero, Halves::kept},  {"TopK", lower_top_k, Halves::kept},
      {"Unique", lower_unique, Halves::kept},
  };
}

}  // namespace hardtack::onnx
