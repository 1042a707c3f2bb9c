// Passes do not edit a graph. They build a new one from it, node by node, through a Builder, which
// folds what they make and drops what they leave unused.
#pragma once

#include <functional>
#include <optional>

#include "ops/builder.h"

namespace hardtack {

class Rewriter;

/// Gives what takes the place of a node's results, in the same types, or nothing to keep the node.
/// It looks at the old graph and builds in the new one, where all earlier nodes already are.
using RewriteRule = std::function<std::optional<Values>(Rewriter&, const Node&)>;

/// Applies the rule to each node in order, also in the bodies of branches and loops that it keeps.
/// The body of a composite that is kept is left alone.
[[nodiscard]] Graph rewrite(const Graph& graph, const RewriteRule& rule);

/// The same, for a rule about nodes with one result, which gives no value to keep the node.
[[nodiscard]] Graph rewrite_values(const Graph& graph,
                                   const std::function<Value(Rewriter&, const Node&)>& rule);

/// Replaces each body of an operation with what `transform` makes of it.
void transform_bodies(Op& op, const std::function<Graph(const Graph&)>& transform);

/// By their ids, the nodes that depend on constants alone. What is dequantised does not count.
std::vector<bool> find_constants(const Graph& graph);

/// What a rule works with.
class Rewriter {
 public:
  /// New nodes have the origin of the node that is being rewritten.
  Builder& builder() const { return builder_; }

  /// The old graph: the whole, or the body that the node is in.
  const Graph& source() const { return source_; }
  const Uses& uses() const { return uses_; }
  /// Whether an old value depends on constants alone. What is dequantised does not count.
  bool is_constant(Value old) const { return is_constant_[old.node->id]; }

  /// The new value for an old one.
  Value operator[](Value old) const { return mapped_[old.node->id].at(old.index); }
  Values operator[](const Values& old) const;

  /// Adds the nodes of a body on new values, applying the rule to them, and gives its outputs.
  Values inline_body(const Graph& body, const Values& arguments) const;

 private:
  friend Graph rewrite(const Graph& graph, const RewriteRule& rule);

  Rewriter(const Graph& source, Builder& builder, const RewriteRule& rule);

  void rewrite_node(const Node& node, const Origin& enclosing);
  Values copy(const Node& node) const;

  const Graph& source_;
  Builder& builder_;
  const RewriteRule& rule_;
  Uses uses_;
  std::vector<bool> is_constant_;
  std::vector<Values> mapped_;
};

}  // namespace hardtack
