#pragma once

#include <string>
#include <vector>

#include "import/import.h"

namespace hardtack {

/// A tensor that one of the model's own nodes computes. All of it is untrusted text.
struct NodeResult {
  std::string tensor;
  SourceNode node;
  std::vector<std::string> reads;  ///< The tensors that the node reads, in its subgraphs too.
  bool is_named = false;           ///< Whether the node's name is its own, from an ONNX file.
};

/// The results that the outputs depend on, each after those that it reads. What happens inside a
/// subgraph or a function belongs to the node that holds or calls it.
std::vector<NodeResult> node_results(const std::filesystem::path& path,
                                     const ImportOptions& options);

}  // namespace hardtack
