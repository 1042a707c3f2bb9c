#pragma once

#include "import/paddle/node_view.h"

namespace hardtack::paddle {

/// Where a node has its channels: what `data_format` or `data_layout` says. Operators are written
/// for channels that come first, between its two methods.
class Layout {
 public:
  explicit Layout(NodeView& node);

  Value to_channels_first(Builder& b, Value x) const;
  Value restore(Builder& b, Value x) const;

 private:
  bool has_channels_last_;
};

}  // namespace hardtack::paddle
