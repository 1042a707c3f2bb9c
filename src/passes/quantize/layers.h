// The parts of a graph that a reduced precision applies to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace hardtack {

/// A node that works with constant f32 weights.
struct Layer {
  enum class Kind : std::uint8_t { product, convolution, table };

  Kind kind;
  const Node* node;
  std::string name;  ///< Of one of the user's nodes. Untrusted text.
  /// [depth, columns] for a product, as in op::Conv for a convolution, [rows, width] for a table.
  Value weights;
  /// Which of the graph's activations it multiplies. A table has none.
  std::optional<std::size_t> activation;

  std::int64_t weight_count() const;
  /// At the typical sizes.
  double multiplications() const;
};

/// A graph with its scales and shifts folded into the weights, and what is in it outside branches
/// and loops. It is the same for every target.
class LayeredGraph {
 public:
  explicit LayeredGraph(const Graph& imported);

  const Graph& graph() const { return graph_; }
  const std::vector<Layer>& layers() const { return layers_; }
  /// What the layers multiply, each once. Channels lie along the last axis.
  const Values& activations() const { return activations_; }

 private:
  Graph graph_;
  std::vector<Layer> layers_;
  Values activations_;
};

}  // namespace hardtack
