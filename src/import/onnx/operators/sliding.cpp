#include "import/onnx/operators/sliding.h"

#include "ops/shapes.h"

namespace hardtack::onnx {

Integers list_of(NodeView& node, std::string_view name, std::size_t count, std::int64_t fallback) {
  Integers values = node.integers(name, Integers{});
  if (values.empty()) values.assign(count, fallback);
  if (values.size() != count) {
    throw UserError("the attribute '{}' has {} values, but needs {}", name, values.size(), count);
  }
  return values;
}

Sliding read_sliding(NodeView& node, const Integers& sizes) {
  const std::size_t rank = sizes.size();
  if (rank == 0) throw UserError("the window has no axes");
  const Integers strides = list_of(node, "strides", rank, 1);
  const Integers dilations = list_of(node, "dilations", rank, 1);
  Integers pads = list_of(node, "pads", 2 * rank, 0);
  Sliding sliding;
  sliding.padding = node.choice<Padding>("auto_pad", {{"NOTSET", Padding::given},
                                                      {"", Padding::given},
                                                      {"VALID", Padding::given},
                                                      {"SAME_UPPER", Padding::same_upper},
                                                      {"SAME_LOWER", Padding::same_lower}});
  if (node.text("auto_pad", "") == "VALID") pads.assign(2 * rank, 0);
  for (std::size_t i = 0; i < rank; ++i) {
    sliding.axes.push_back({sizes[i], strides[i], dilations[i], pads[i], pads[rank + i]});
  }
  return sliding;
}

Sliding pool_sliding(NodeView& node) {
  Sliding sliding = read_sliding(node, node.integers("kernel_shape"));
  sliding.rounds_up = node.flag("ceil_mode") && node.text("auto_pad", "") != "VALID";
  return sliding;
}

Value conv_weights(Builder& b, NodeView& node, Value weights) {
  Shape shape = expect_min_rank(weights, 3, "the tensor of weights").shape();
  const Integers declared = node.integers("kernel_shape", Integers{});
  if (!declared.empty()) {
    expect_rank(weights, static_cast<int>(declared.size()) + 2, "the tensor of weights");
    shape = joined(sub_shape(shape, 0, 2), to_shape(declared));
  } else if (!is_static(sub_shape(shape, 2, weights.rank()))) {
    throw UserError("the window of the weights {} has no fixed size", weights.type())
        .with_hint("fix it with --shape");
  }
  return b.expect_shape(weights, shape, "the weights do not fit kernel_shape");
}

Sliding conv_sliding(NodeView& node, Value weights) {
  return read_sliding(node, to_extents(sub_shape(weights.shape(), 2, weights.rank())));
}

}  // namespace hardtack::onnx
