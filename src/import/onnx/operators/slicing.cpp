// Operators that cut, join and pad along axes.
#include "ops/slicing.h"

#include <algorithm>

#include "import/onnx/operators.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// A list that is an attribute before the opset `input_since`, and an input from then on.
Value list_value(Builder& b, NodeView& node, std::string_view name, int position, int input_since) {
  if (node.opset() >= input_since) return node.input(position);
  const Integers values = node.integers(name);
  return b.constant(Tensor::from_integers(DType::i64, {std::ssize(values)}, values));
}

Values lower_slice(Builder& b, NodeView& node) {
  Value x = node.input(0);
  const std::vector<Dim> starts = to_offsets(b, list_value(b, node, "starts", 1, 10), "start");
  const std::vector<Dim> ends = to_offsets(b, list_value(b, node, "ends", 2, 10), "end");
  const std::optional<Integers> listed = node.attribute_or_input("axes", 3, 10);
  const Axes axes = listed ? normalize_axes(*listed, x.rank())
                           : axis_range(0, std::min<int>(std::ssize(starts), x.rank()));
  const Integers steps =
      node.optional_input(4) ? node.constant_integers(4) : Integers(axes.size(), 1);
  if (starts.size() != axes.size() || ends.size() != axes.size() || steps.size() != axes.size()) {
    throw UserError("there are {} starts, {} ends and {} steps for {} axes", starts.size(),
                    ends.size(), steps.size(), axes.size());
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    x = slice_range(b, x, axes[i], starts[i], ends[i], steps[i]);
  }
  return {x};
}

Shape split_sizes(Builder& b, NodeView& node, const Dim& total) {
  if (node.opset() < 13 ? node.has("split") : static_cast<bool>(node.optional_input(1))) {
    return to_sizes(b, list_value(b, node, "split", 1, 13), "part");
  }
  const int count = node.output_count();
  if (node.integer("num_outputs", count) != count) {
    throw UserError("num_outputs is not the number of outputs, {}", count);
  }
  if (node.opset() < 18) return Shape(count, floor_div(total, count));
  // The last part takes what is left.
  const Dim size = ceil_div(total, count);
  Shape sizes(count, size);
  sizes.back() = total - (count - 1) * size;
  return sizes;
}

Values lower_split(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const int axis = node.axis(x.rank(), 0);
  return split(b, x, axis, split_sizes(b, node, x.dim(axis)));
}

Values lower_concat(Builder& b, NodeView& node) {
  Values parts = node.inputs();
  const int rank = node.input(0).rank();
  const int axis = node.axis(rank);
  for (const Value part : parts) expect_rank(part, rank, "a part");
  // A part that is empty along the axis adds nothing, whatever its other sizes.
  const auto is_empty = [&](Value part) { return part.dim(axis) == Dim(0); };
  if (!std::all_of(parts.begin(), parts.end(), is_empty)) std::erase_if(parts, is_empty);
  return {b.concat(parts, axis)};
}

Values lower_pad(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const auto mode = node.choice<PadMode>("mode", {{"constant", PadMode::constant},
                                                  {"edge", PadMode::edge},
                                                  {"reflect", PadMode::reflect},
                                                  {"wrap", PadMode::wrap}});
  Value fill = node.opset() < 11 ? b.like(x, node.real("value", 0)) : node.optional_input(2);
  const bool has_fill = fill && element_count(fill.shape()) != Dim(0);
  fill = has_fill ? to_scalar(b, fill) : b.like(x, 0);

  const std::vector<Dim> amounts = to_offsets(b, list_value(b, node, "pads", 1, 11), "padding");
  const Axes axes = node.optional_input(3) ? normalize_axes(node.constant_integers(3), x.rank())
                                           : axis_range(0, x.rank());
  if (amounts.size() != 2 * axes.size()) {
    throw UserError("there are {} pads for the two ends of {} axes", amounts.size(), axes.size());
  }
  std::vector<Dim> before(x.rank(), 0);
  std::vector<Dim> after(x.rank(), 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = amounts[i];
    after[axes[i]] = amounts[axes.size() + i];
  }
  return {pad(b, x, before, after, mode, fill)};
}

}  // namespace

OperatorTable slicing_operators() {
  return {
      {"Concat", lower_concat, Halves::kept},
      {"Pad", lower_pad, Halves::kept},
      {"Slice", lower_slice, Halves::kept},
      {"Split", lower_split, Halves::kept},
  };
}

}  // namespace hardtack::onnx
