// Operators that cut, join and pad along axes.
#include "ops/slicing.h"
#include "ops/arithmetic.h"

#include <algorithm>

#include "import/onnx/operators.h"
#include "ops/indexing.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

/// A list that is an attribute before the opset `input_since`, and an input from then on.
Value list_value(Builder& b, NodeView& node, std::string_view name, int position, int input_since) {
  if (node.opset() >= input_since) return node.input(position);
  const Integers values = node.integers(name);
  return b.constant(Tensor::from_integers(DType::i64, {std::ssize(values)}, values));
}

bool comes_from_data(Value list) {
  return list && element_count(list.shape()) != Dim(0) && !known_tensor(list);
}

/// The element of a list that goes with `axis`, among axes that only the run may know.
Value listed_for(Builder& b, int axis, const Values& axes, const Values& list,
                 const Dim& fallback) {
  if (list.size() != axes.size()) {
    throw UserError("there are {} values for {} axes", list.size(), axes.size());
  }
  Value chosen = b.symbolic(fallback);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    chosen = b.select(b.equal(axes[i], b.symbolic(axis)), list[i], chosen);
  }
  return chosen;
}

Values slice_by_data(Builder& b, NodeView& node) {
  Value x = node.input(0);
  const Values starts = split_integers(b, node.input(1));
  const Values ends = split_integers(b, node.input(2));
  const auto list_or = [&](int position, Value fallback) {
    return node.optional_input(position) ? node.input(position) : fallback;
  };
  const Dim count = std::ssize(starts);
  const Values axes = split_integers(b, checked_positions(b, list_or(3, b.iota(count)), x.rank()));
  const Values steps = split_integers(b, list_or(4, b.full(DType::i64, {count}, 1)));
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Value start = listed_for(b, axis, axes, starts, 0);
    const Value end = listed_for(b, axis, axes, ends, max_offset);
    const Value step = listed_for(b, axis, axes, steps, 1);
    if (const std::optional<Tensor> known = known_tensor(step)) {
      x = slice_between(b, x, axis, start, end, known->integer_at(0));
    } else {
      x = gather_range(b, x, axis, start, end, step);
    }
  }
  return {x};
}

Values lower_slice(Builder& b, NodeView& node) {
  if (node.opset() >= 10 &&
      (comes_from_data(node.optional_input(3)) || comes_from_data(node.optional_input(4)))) {
    return slice_by_data(b, node);
  }
  Value x = node.input(0);
  const Values starts = split_integers(b, list_value(b, node, "starts", 1, 10));
  const Values ends = split_integers(b, list_value(b, node, "ends", 2, 10));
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
    x = slice_between(b, x, axes[i], starts[i], ends[i], steps[i]);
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
  Value x = node.input(0);
  const auto mode = node.choice<PadMode>("mode", {{"constant", PadMode::constant},
                                                  {"edge", PadMode::edge},
                                                  {"reflect", PadMode::reflect},
                                                  {"wrap", PadMode::wrap}});
  Value fill = node.opset() < 11 ? b.like(x, node.real("value", 0)) : node.optional_input(2);
  const bool has_fill = fill && element_count(fill.shape()) != Dim(0);
  fill = has_fill ? to_scalar(b, fill) : b.like(x, 0);

  const Values amounts = split_integers(b, list_value(b, node, "pads", 1, 11));
  const Axes axes = node.optional_input(3) ? normalize_axes(node.constant_integers(3), x.rank())
                                           : axis_range(0, x.rank());
  if (amounts.size() != 2 * axes.size()) {
    throw UserError("there are {} pads for the two ends of {} axes", amounts.size(), axes.size());
  }
  std::vector<Dim> before(x.rank(), 0);
  std::vector<Dim> after(x.rank(), 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Value first = amounts[i];
    const Value last = amounts[axes.size() + i];
    if (known_integers(first) && known_integers(last)) {
      before[axes[i]] = to_offset(b, first, "padding");
      after[axes[i]] = to_offset(b, last, "padding");
    } else {
      x = gather_padded(b, x, axes[i], first, last, mode, fill);
    }
  }
  return {pad(b, x, before, after, mode, fill)};
}

Values lower_center_crop_pad(Builder& b, NodeView& node) {
  Value x = node.input(0);
  const Shape sizes = to_sizes(b, node.input(1), "size");
  const Axes axes =
      node.has("axes") ? normalize_axes(node.integers("axes"), x.rank()) : axis_range(0, x.rank());
  if (sizes.size() != axes.size()) {
    throw UserError("there are {} sizes for {} axes", sizes.size(), axes.size());
  }
  std::vector<Dim> before(x.rank(), 0);
  std::vector<Dim> after(x.rank(), 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int axis = axes[i];
    const Dim added = max(sizes[i] - x.dim(axis), 0);
    const Dim removed = max(x.dim(axis) - sizes[i], 0);
    x = b.slice(x, axis, floor_div(removed, 2), min(x.dim(axis), sizes[i]));
    before[axis] = floor_div(added, 2);
    after[axis] = sizes[i] - x.dim(axis) - before[axis];
  }
  return {b.pad(x, before, after, b.like(x, 0))};
}

}  // namespace

OperatorTable slicing_operators() {
  return {
      {"CenterCropPad", lower_center_crop_pad, Halves::kept},
      {"Concat", lower_concat, Halves::kept},
      {"Pad", lower_pad, Halves::kept},
      {"Slice", lower_slice, Halves::kept},
      {"Split", lower_split, Halves::kept},
  };
}

}  // namespace hardtack::onnx
