// What can be checked before any node is imported.
#pragma once

#include <map>
#include <tuple>

#include "import/limits.h"
#include "import/onnx/proto.h"
#include "import/onnx/schedule.h"

namespace hardtack::onnx {

/// The functions that a model defines for itself.
class Functions {
 public:
  explicit Functions(const ModelProto& model);

  /// The one that the node calls, if any.
  const FunctionProto* find(const NodeProto& node) const;

 private:
  /// Domain, name and overload.
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, const FunctionProto*> functions_;
};

/// Throws UserError if the model is too large or too deep once its functions are inlined, or needs
/// operators that we lack. Those are all listed at once.
void survey(const ModelProto& model, const Functions& functions, Schedules& schedules);

}  // namespace hardtack::onnx
