#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "import/onnx/proto.h"

namespace hardtack::onnx {

struct Schedule {
  /// The nodes that the outputs need, each after those it reads.
  std::vector<const NodeProto*> nodes;
  /// The names that those nodes read and the graph does not define.
  std::vector<std::string_view> captures;
};

/// Orders the nodes of graphs, which a file may list in any order, and remembers the results.
class Schedules {
 public:
  /// Throws UserError for a cycle, or a name that is defined twice.
  const Schedule& of(const GraphProto& graph);

  /// The node's inputs, and what its subgraphs capture.
  std::vector<std::string_view> names_read_by(const NodeProto& node);

 private:
  std::map<const GraphProto*, Schedule> known_;
};

}  // namespace hardtack::onnx
