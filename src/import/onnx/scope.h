// Imports the nodes of one graph: the model's own, a subgraph or the body of a function.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "import/onnx/guesses.h"
#include "import/onnx/layout.h"
#include "import/onnx/node_view.h"
#include "import/onnx/schedule.h"
#include "import/onnx/survey.h"
#include "import/onnx/tensors.h"

namespace hardtack::onnx {

/// What all the scopes of a model share.
struct Importer {
  Functions functions;
  TensorReader tensors;
  Schedules schedules;
  Guesses guesses;
  std::int64_t nodes_imported = 0;
};

/// What a subgraph takes over from the graph around it.
struct Frame {
  Opsets opsets;
  /// In a function: the attributes of the call, then the function's defaults.
  Attributes attributes;
  /// Whether a Loop or a Scan encloses it.
  bool repeats = false;
};

class Scope {
 public:
  Scope(Importer& importer, const Frame& frame, const GraphProto& graph, Builder& builder);

  Importer& importer() const { return importer_; }
  const Frame& frame() const { return frame_; }
  const GraphProto& graph() const { return graph_; }
  Builder& builder() const { return builder_; }

  /// An empty item stands for an optional input of a function that the call leaves out.
  void define(std::string_view name, Item item) { values_[name] = std::move(item); }
  Item lookup(std::string_view name);

  /// Imports the graph, whose inputs have been defined, and gives its outputs.
  Items import_nodes();

 private:
  void import_node(const NodeProto& node);
  Attributes attributes_of(const NodeProto& node) const;
  Items call_function(const FunctionProto& function, const Items& inputs, Attributes attributes);
  Items call_operator(const NodeProto& node, Items inputs, Attributes attributes);

  Importer& importer_;
  const Frame& frame_;
  const GraphProto& graph_;
  Builder& builder_;
  std::unordered_map<std::string_view, Item> values_;
  /// They are read when they are first used.
  std::unordered_map<std::string_view, const TensorProto*> initializers_;
};

/// A graph that is an attribute of a node, with what it reads from the scope of that node.
class Subgraph {
 public:
  Subgraph(NodeView& node, std::string_view attribute);

  const GraphProto& graph() const { return graph_; }
  int output_count() const { return static_cast<int>(graph_.outputs.size()); }
  /// The outer values that a body must be handed.
  const Values& captures() const { return captures_; }

  /// `captures` are what captures() became in `builder`.
  Items import_items(Builder& builder, const Items& inputs, const Values& captures) const;
  /// The same, for a graph that takes and gives only tensors.
  Values import_into(Builder& builder, const Values& inputs, const Values& captures) const;

 private:
  Scope& outer_;
  const GraphProto& graph_;
  Frame frame_;
  Values captures_;
  Layouts capture_layouts_;
  std::vector<std::string_view> capture_names_;
  /// Optional inputs of the enclosing function that its call leaves out.
  std::vector<std::string_view> absent_;
};

}  // namespace hardtack::onnx
