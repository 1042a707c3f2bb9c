// A transposed convolution as an ordinary one.
//
// Along an axis with stride s, write a cell of the window as tap * s + phase. Input i then adds to
// output (i + tap) * s + phase. So the outputs come in blocks of s phases, and each phase of block
// q is a convolution with stride 1 over the inputs q - tap. One convolution computes all phases as
// filters of their own, and views put them in their places. No zero is put between the inputs.
#include "ops/subpixel_conv.h"

#include "ops/composites.h"
#include "ops/window_checks.h"

namespace hardtack {
namespace {

struct AxisPlan {
  std::int64_t spread = 1;  ///< The dilation that is done by putting zeros in the weights.
  std::int64_t phases = 1;
  Window taps;  ///< Of the ordinary convolution.
  Dim blocks;   ///< How many of them it computes.
  Dim skipped;  ///< How many outputs of those blocks come before the first that is wanted.
};

AxisPlan plan_axis(const Window& window, const Dim& input_size, const Dim& result_size) {
  const Dim span = Dim(window.size - 1) * window.dilation + 1;
  AxisPlan plan;
  // A lone input has no neighbour to overlap with, so its window is one block.
  plan.phases = input_size == 1 ? span.value() : window.stride;
  if (plan.phases == 1) {
    plan.taps = {.size = window.size, .dilation = window.dilation};
  } else {
    plan.spread = window.dilation;
    plan.taps = {.size = ceil_div(span, plan.phases).value()};
  }
  const Dim reach = Dim(plan.taps.size - 1) * plan.taps.dilation;
  const Dim first_block = min(floor_div(window.padding, plan.phases), reach);
  plan.taps.padding = reach - first_block;
  plan.blocks = ceil_div(window.padding + result_size, plan.phases) - first_block;
  plan.skipped = window.padding - first_block * plan.phases;
  return plan;
}

Value pad_end(Builder& b, Value x, int axis, const Dim& size) {
  std::vector<Dim> after(x.rank());
  after[axis] = size - x.dim(axis);
  return b.pad(x, std::vector<Dim>(x.rank()), std::move(after), b.like(x, 0));
}

/// Turns an axis of the window into two: the taps, last first, and the phases.
Value split_window(Builder& b, Value weights, int axis, const AxisPlan& plan) {
  Shape shape = weights.shape();
  const Dim span = (shape[axis] - 1) * plan.spread + 1;
  shape[axis] *= plan.spread;
  weights = b.reshape(pad_end(b, b.unsqueeze(weights, {axis + 1}), axis + 1, plan.spread), shape);
  weights = pad_end(b, b.slice(weights, axis, 0, span), axis, Dim(plan.taps.size) * plan.phases);

  shape[axis] = plan.phases;
  shape.insert(shape.begin() + axis, plan.taps.size);
  return b.slice(b.reshape(weights, shape), axis, plan.taps.size - 1, plan.taps.size, -1);
}

/// From [c, k / groups, window...] to [groups * phases... * k / groups, c / groups, taps...].
Value arrange_weights(Builder& b, Value weights, const std::vector<AxisPlan>& plans,
                      std::int64_t groups) {
  const int axes = static_cast<int>(plans.size());
  const Dim channels = floor_div(weights.dim(0), groups);
  Shape arranged{weights.dim(1) * groups, channels};

  Shape grouped = weights.shape();
  grouped[0] = channels;
  grouped.insert(grouped.begin(), groups);
  weights = b.reshape(weights, grouped);
  for (int i = 0; i < axes; ++i) weights = split_window(b, weights, 3 + 2 * i, plans[i]);

  // It is now [groups, c / groups, k / groups, (taps, phases)...].
  Axes order{0};
  for (int i = 0; i < axes; ++i) order.push_back(4 + 2 * i);
  order.insert(order.end(), {2, 1});
  for (int i = 0; i < axes; ++i) {
    order.push_back(3 + 2 * i);
    arranged[0] *= plans[i].phases;
    arranged.emplace_back(plans[i].taps.size);
  }
  return b.reshape(b.transpose(weights, order), arranged);
}

/// From [n, blocks..., groups * phases... * k / groups] to [n, (blocks * phases)..., k].
Value interleave_phases(Builder& b, Value y, const std::vector<AxisPlan>& plans,
                        std::int64_t groups, const Dim& filters_per_group) {
  const int axes = static_cast<int>(plans.size());
  Shape split = y.shape();
  split.back() = groups;
  Axes order{0};
  Shape joined{y.dim(0)};
  for (int i = 0; i < axes; ++i) {
    split.emplace_back(plans[i].phases);
    order.insert(order.end(), {1 + i, axes + 2 + i});
    joined.push_back(plans[i].blocks * plans[i].phases);
  }
  split.push_back(filters_per_group);
  order.insert(order.end(), {axes + 1, 2 * axes + 2});
  joined.push_back(filters_per_group * groups);
  return b.reshape(b.transpose(b.reshape(y, split), order), joined);
}

}  // namespace

Value subpixel_conv(Builder& b, const Shape& input, Value weights,
                    const std::vector<Window>& windows, std::int64_t groups,
                    const Shape& result_space, const FilterConvolver& convolve) {
  const int axes = static_cast<int>(windows.size());
  std::vector<AxisPlan> plans;
  std::vector<Window> taps;
  Shape blocks;
  for (int i = 0; i < axes; ++i) {
    plans.push_back(plan_axis(windows[i], input[1 + i], result_space[i]));
    taps.push_back(plans[i].taps);
    blocks.push_back(plans[i].blocks);
  }
  Value y = convolve(arrange_weights(b, weights, plans, groups), {taps, groups}, blocks);
  y = interleave_phases(b, y, plans, groups, weights.dim(1));
  for (int i = 0; i < axes; ++i) y = b.slice(y, 1 + i, plans[i].skipped, result_space[i]);
  return y;
}

std::vector<Window> windows_of_conv_transpose(const Node& node) {
  const auto list = [&](const char* name) {
    return attribute_of<std::vector<std::int64_t>>(node, name);
  };
  const std::optional<std::vector<Dim>> paddings = known_integers(node.operands[2]);
  HT_ASSERT(paddings);
  std::vector<Window> windows;
  windows.reserve(paddings->size());
  for (int i = 0; i < std::ssize(*paddings); ++i) {
    windows.push_back({node.operands[1].dim(2 + i).value(), list("strides")[i],
                       list("dilations")[i], (*paddings)[i]});
  }
  return windows;
}

Value conv_transpose(Builder& b, Value x, Value weights, const std::vector<Window>& windows,
                     std::int64_t groups, const Shape& result_space) {
  HT_ASSERT(result_space.size() == windows.size());
  check_conv_operands(x, weights, windows.size(), groups);
  b.require_equal(mod(weights.dim(0), groups), 0,
                  "the channels do not divide evenly into the groups");
  for (const Dim& size : result_space) {
    b.require_at_most(0, size, "the padding is larger than the output");
  }

  Shape expected{weights.dim(0), weights.dim(1)};
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> dilations;
  std::vector<Dim> paddings;
  for (const Window& window : windows) {
    check_window(window);
    expected.emplace_back(window.size);
    strides.push_back(window.stride);
    dilations.push_back(window.dilation);
    paddings.push_back(window.padding);
  }
  weights = b.expect_shape(weights, expected, "the weights do not have the size of the window");

  // The padding is an operand, as an attribute cannot hold a symbol.
  const Value padding =
      b.symbolic(std::move(paddings), {static_cast<std::int64_t>(windows.size())});
  const auto body = [&](Builder& inner, const Values& in) {
    const auto convolve = [&](Value filters, const op::Conv& conv, const Shape& space) {
      return inner.conv(in[0], filters, conv.windows, conv.groups, space);
    };
    return Values{subpixel_conv(inner, x.shape(), in[1], windows, groups, result_space, convolve)};
  };
  return b.composite(std::string(composite_name::conv_transpose),
                     {{"strides", strides}, {"dilations", dilations}, {"groups", groups}},
                     {x, weights, padding}, body)[0];
}

}  // namespace hardtack
