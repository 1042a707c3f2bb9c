#pragma once

#include <compare>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/op.h"

namespace hardtack {

struct Node;

/// A node of the user's model. Both fields are untrusted text.
struct SourceNode {
  std::string name;
  std::string op_type;
};

/// The user's nodes that something came from, each once.
using Origin = std::vector<std::shared_ptr<const SourceNode>>;

void merge_origin(Origin& into, const Origin& more);
/// `conv1 (Conv), relu (Relu)`, unescaped.
std::string to_string(const Origin& origin);

/// One result of a node.
struct Value {
  const Node* node = nullptr;
  int index = 0;

  const TensorType& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return type().rank(); }
  /// A negative axis counts from the end.
  const Dim& dim(int axis) const;

  /// The attributes of the node that made it, if that is a T.
  template <typename T>
  const T* as() const;
  /// An operand of the node that made it.
  Value operand(int position) const;

  explicit operator bool() const { return node != nullptr; }
  bool operator==(const Value&) const = default;
  /// By position in the graph, so that containers iterate the same way on every run.
  std::strong_ordering operator<=>(const Value& other) const;
};

using Values = std::vector<Value>;

struct Node {
  Op op;
  Values operands;
  std::vector<TensorType> results;
  Origin origin;
  int id = 0;  ///< Its position in its graph.

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&op);
  }
  Value result(int index = 0) const { return {this, index}; }
};

/// Nodes in an order in which they can run. Nodes never change: a pass builds a new graph.
/// Moving a graph keeps its Values valid.
class Graph {
 public:
  /// Appends a node as it is. To have it checked and folded, use a Builder.
  const Node& add(Op op, Values operands, std::vector<TensorType> results, Origin origin = {});
  void set_outputs(Values outputs) { outputs_ = std::move(outputs); }

  const std::vector<std::unique_ptr<const Node>>& nodes() const { return nodes_; }
  const Values& inputs() const { return inputs_; }
  const Values& outputs() const { return outputs_; }

 private:
  std::vector<std::unique_ptr<const Node>> nodes_;
  Values inputs_;
  Values outputs_;
};

/// Reshape, Transpose, Broadcast or Slice.
bool is_view(const Node& node);
/// The value that a chain of views starts from.
Value under_views(Value value);

bool is_composite(const Node& node, std::string_view name);

/// Of a composite that has this attribute.
template <typename T>
const T& attribute_of(const Node& composite, const std::string& name) {
  return std::get<T>(composite.as<op::Composite>()->attributes.at(name));
}

/// Whether a node must run even if nothing uses its results: it guards or binds, or a body does.
bool has_effect(const Node& node);

/// Who uses each value of a graph.
class Uses {
 public:
  explicit Uses(const Graph& graph);

  /// In graph order, once for each operand that is this value.
  const std::vector<const Node*>& users(Value value) const;
  bool is_output(Value value) const;
  /// The node that uses it, if there is one such node and it is not an output.
  const Node* only_user(Value value) const;

 private:
  struct Entry {
    std::vector<const Node*> users;
    bool is_output = false;
  };
  std::vector<std::vector<Entry>> entries_;
};

template <typename T>
const T* Value::as() const {
  return node->as<T>();
}

}  // namespace hardtack
