#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace hardtack {

using Metadata = std::vector<std::pair<std::string, std::string>>;

/// An input or an output, as the user knows it. Its type is that of its value in the graph.
struct Port {
  std::string name;
  /// The model's name for each axis, or "". There are as many as axes.
  std::vector<std::string> labels;
};

/// A graph and what the outside needs to know of it. All text in it is untrusted.
///
/// Every axis of an input is a constant or a symbol that no other input axis has. Passes keep the
/// inputs, their types and their order, used or not.
struct Model {
  Graph graph;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::string sha256;   ///< Of the model's file, in hexadecimal.
  Metadata properties;  ///< The format's own fields, such as "producer_name".
  Metadata metadata;    ///< Those that the model's author added.
};

/// The symbols of the inputs, in order: the `dims` of the generated C interface.
std::vector<Dim> input_symbols(const Graph& graph);

}  // namespace hardtack
