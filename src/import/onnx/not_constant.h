#pragma once

#include <set>
#include <span>
#include <string_view>

#include "import/import.h"
#include "import/onnx/proto.h"
#include "support/error.h"

namespace hardtack::onnx {

/// A tensor must be a constant, and is not. As this error travels outwards it follows that tensor
/// back to the model's inputs, to tell the user which to --fix.
class NotConstant : public UserError {
 public:
  explicit NotConstant(std::string_view tensor);

  /// The error leaves a graph, having come from one of its nodes.
  void leave(const GraphProto& graph, const NodeProto& node);
  /// It leaves the model.
  void advise(std::span<const DeclaredInput> inputs);

 private:
  /// The inputs and captures of the graph that was left last, whose values lead to the tensor.
  std::set<std::string_view> sources_;
  const GraphProto* left_ = nullptr;
};

}  // namespace hardtack::onnx
