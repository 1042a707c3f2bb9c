#pragma once

#include "import/paddle/node_view.h"

namespace hardtack::paddle {

/// The tensor whose shape and elements are attributes of a node.
Value listed_tensor(Builder& b, NodeView& node, DType dtype);

}  // namespace hardtack::paddle
