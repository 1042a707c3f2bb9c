#include "passes/rewrite.h"

#include <algorithm>

#include "ops/composites.h"
#include "ops/op_dims.h"

namespace hardtack {

std::vector<bool> find_constants(const Graph& graph) {
  std::vector<bool> constants(graph.nodes().size());
  for (const auto& node : graph.nodes()) {
    if (is_composite(*node, composite_name::dequantize)) continue;
    const auto is_constant = [&](Value operand) -> bool { return constants[operand.node->id]; };
    constants[node->id] = std::ranges::all_of(node->operands, is_constant) && is_closed(*node);
  }
  return constants;
}

Graph rewrite(const Graph& graph, const RewriteRule& rule) {
  Builder builder;
  Rewriter rewriter(graph, builder, rule);
  for (const auto& node : graph.nodes()) rewriter.rewrite_node(*node, {});
  return std::move(builder).finish(rewriter[graph.outputs()]);
}

Graph rewrite_values(const Graph& graph, const std::function<Value(Rewriter&, const Node&)>& rule) {
  return rewrite(graph, [&](Rewriter& rewriter, const Node& node) -> std::optional<Values> {
    const Value replacement = node.results.size() == 1 ? rule(rewriter, node) : Value{};
    if (!replacement) return std::nullopt;
    HT_ASSERT(replacement.type() == node.results[0]);
    return Values{replacement};
  });
}

void transform_bodies(Op& op, const std::function<Graph(const Graph&)>& transform) {
  const auto replace = [&](std::shared_ptr<const Graph>& body) {
    body = std::make_shared<const Graph>(transform(*body));
  };
  if (auto* branch = std::get_if<op::If>(&op)) {
    replace(branch->then_body);
    replace(branch->else_body);
  } else if (auto* loop = std::get_if<op::Loop>(&op)) {
    replace(loop->body);
  } else if (auto* composite = std::get_if<op::Composite>(&op)) {
    replace(composite->body);
  }
}

Rewriter::Rewriter(const Graph& source, Builder& builder, const RewriteRule& rule)
    : source_(source),
      builder_(builder),
      rule_(rule),
      uses_(source),
      is_constant_(find_constants(source)),
      mapped_(source.nodes().size()) {}

Values Rewriter::operator[](const Values& old) const {
  Values values;
  for (const Value value : old) values.push_back((*this)[value]);
  return values;
}

Values Rewriter::inline_body(const Graph& body, const Values& arguments) const {
  HT_ASSERT(arguments.size() == body.inputs().size());
  const Origin enclosing = builder_.origin();
  Rewriter inner(body, builder_, rule_);
  auto argument = arguments.begin();
  for (const auto& node : body.nodes()) {
    if (node->as<op::Input>()) {
      inner.mapped_[node->id] = {*argument++};
    } else {
      inner.rewrite_node(*node, enclosing);
    }
  }
  builder_.set_origin(enclosing);
  return inner[body.outputs()];
}

void Rewriter::rewrite_node(const Node& node, const Origin& enclosing) {
  Origin origin = node.origin;
  merge_origin(origin, enclosing);
  builder_.set_origin(origin);
  if (std::optional<Values> replacement = rule_(*this, node)) {
    HT_ASSERT(replacement->size() == node.results.size());
    mapped_[node.id] = std::move(*replacement);
  } else {
    builder_.set_origin(std::move(origin));
    mapped_[node.id] = copy(node);
  }
}

Values Rewriter::copy(const Node& node) const {
  Op op = node.op;
  if (!node.as<op::Composite>()) {
    transform_bodies(op, [&](const Graph& body) { return rewrite(body, rule_); });
  }
  return builder_.add_node(std::move(op), (*this)[node.operands], node.results);
}

}  // namespace hardtack
