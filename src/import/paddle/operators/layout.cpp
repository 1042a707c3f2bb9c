#include "import/paddle/operators/layout.h"

#include "ops/shapes.h"

namespace hardtack::paddle {

Layout::Layout(NodeView& node)
    : has_channels_last_(node.choice<bool>({"data_format", "data_layout"}, {{"NCHW", false},
                                                                            {"NCDHW", false},
                                                                            {"AnyLayout", false},
                                                                            {"NHWC", true},
                                                                            {"NDHWC", true}})) {}

Value Layout::to_channels_first(Builder& b, Value x) const {
  expect_min_rank(x, 2, "the input");
  return has_channels_last_ ? b.move_axis(x, x.rank() - 1, 1) : x;
}

Value Layout::restore(Builder& b, Value x) const {
  return has_channels_last_ ? b.move_axis(x, 1, x.rank() - 1) : x;
}

}  // namespace hardtack::paddle
