// The attributes that convolutions and pools of every kind share.
#pragma once

#include "import/onnx/node_view.h"
#include "ops/windows.h"

namespace hardtack::onnx {

/// An attribute of `count` integers, each of which is `fallback` if it is absent.
Integers list_of(NodeView& node, std::string_view name, std::size_t count, std::int64_t fallback);

/// From strides, dilations, pads and auto_pad, for a window of these sizes.
Sliding read_sliding(NodeView& node, const Integers& sizes);

Sliding pool_sliding(NodeView& node);

/// The weights, with a window of fixed size.
Value conv_weights(Builder& b, NodeView& node, Value weights);

Sliding conv_sliding(NodeView& node, Value weights);

}  // namespace hardtack::onnx
