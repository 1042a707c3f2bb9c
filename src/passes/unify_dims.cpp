#include "passes/unify_dims.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "ir/model.h"
#include "ops/op_dims.h"
#include "passes/rewrite.h"

namespace hardtack {
namespace {

/// The same equation without the terms that both sides have: length + past == length + cached.
op::Condition without_common_terms(op::Condition equation) {
  const Dim left = equation.left;
  for (const Term& term : left.terms()) {
    const auto is_same = [&](const Term& other) { return to_dim(other) == to_dim(term); };
    if (std::ranges::none_of(equation.right.terms(), is_same)) continue;
    equation.left = equation.left - to_dim(term);
    equation.right = equation.right - to_dim(term);
  }
  if (left.constant_term() != equation.right.constant_term()) return equation;
  return {equation.kind, equation.left - left.constant_term(),
          equation.right - left.constant_term()};
}

/// A reshape's n * a == n * b is taken as a == b, which differs only for empty tensors.
op::Condition without_common_factors(const op::Condition& equation) {
  if (equation.left.terms().size() != 1) return equation;
  for (const auto& factor : equation.left.terms()[0].factors) {
    const Dim a = to_dim(factor);
    const Dim rest = floor_div(equation.left, a);
    const Dim b = floor_div(equation.right, rest);
    if (b.as_atom() && a * rest == equation.left && b * rest == equation.right) {
      return {equation.kind, a, b};
    }
  }
  return equation;
}

/// Of two atoms, the one with the greater key gives way: a formula to a symbol, a longer formula to
/// a shorter, a later input's symbol to an earlier one's.
auto complexity(const Dim& atom) {
  return std::tuple(!atom.is_symbol(), atom.symbols().size(), atom.as_atom()->id);
}

/// Replacements of atoms, each of which applies to what the earlier ones leave.
class Substitution {
 public:
  void learn_equal(Dim a, Dim b) {
    if (a.as_atom() && b.as_atom() && complexity(a) < complexity(b)) std::swap(a, b);
    if (!try_replacing(a, b)) try_replacing(b, a);
  }

  Dim operator()(const Dim& dim) {
    if (dim.is_constant()) return dim;
    Progress& progress = cache_.try_emplace(dim, Progress{dim}).first->second;
    for (; progress.applied < replacements_.size(); ++progress.applied) {
      const Replacement& next = replacements_[progress.applied];
      progress.dim = progress.dim.substitute(next.atom, next.size);
    }
    return progress.dim;
  }

  TensorType operator()(TensorType type) {
    for (Dim& size : type.shape) size = (*this)(size);
    return type;
  }

 private:
  struct Replacement {
    Dim atom;
    Dim size;
  };
  struct Progress {
    Dim dim;
    std::size_t applied = 0;
  };

  bool try_replacing(const Dim& atom, const Dim& size) {
    if (!atom.as_atom() || size.depends_on(atom)) return false;
    replacements_.push_back({atom, size});
    return true;
  }

  std::vector<Replacement> replacements_;
  std::map<Dim, Progress> cache_;
};

Values add_substituted(Rewriter& r, const Node& node, Substitution& substitute) {
  Op op = node.op;
  for_each_dim(op, [&](Dim& dim) { dim = substitute(dim); });
  transform_bodies(op, [&](const Graph& body) {
    return rewrite(body, [&](Rewriter& inner, const Node& each) {
      return add_substituted(inner, each, substitute);
    });
  });
  std::vector<TensorType> results;
  for (const TensorType& type : node.results) results.push_back(substitute(type));
  return r.builder().add_node(std::move(op), r[node.operands], std::move(results));
}

bool is_guard_on(const Node& node, const std::set<Dim>& symbols) {
  const auto* guard = node.as<op::Guard>();
  if (!guard || !guard->condition) return false;
  const auto is_listed = [&](const Dim& symbol) { return symbols.contains(symbol); };
  return std::ranges::all_of(guard->condition->left.symbols(), is_listed) &&
         std::ranges::all_of(guard->condition->right.symbols(), is_listed);
}

class Unifier {
 public:
  explicit Unifier(const Graph& graph) {
    const std::vector<Dim> symbols = input_symbols(graph);
    input_symbols_.insert(symbols.begin(), symbols.end());
  }

  Values rewrite_node(Rewriter& r, const Node& node) {
    Builder& b = r.builder();
    if (node.id == 0) add_entry(b, r.source());
    b.set_origin(node.origin);
    if (is_guard_on(node, input_symbols_)) return {};
    if (!node.as<op::Input>()) return add_substituted(r, node, substitute_);
    return {b.add_value(op::Reshape{}, {inputs_.at(&node)}, substitute_(node.results[0]))};
  }

 private:
  /// Adds the inputs and the guards on their sizes.
  void add_entry(Builder& b, const Graph& graph) {
    for (const Value input : graph.inputs()) {
      b.set_origin(input.node->origin);
      inputs_[input.node] = b.input(input.type());
    }
    for (const auto& node : graph.nodes()) {
      if (!is_guard_on(*node, input_symbols_)) continue;
      Op guard = node->op;
      for_each_dim(guard, [&](Dim& dim) { dim = substitute_(dim); });
      op::Condition& condition = std::get<op::Guard>(guard).condition.value();
      if (condition.kind == op::Condition::Kind::equal && !decide(condition).has_value()) {
        condition = without_common_factors(without_common_terms(condition));
        substitute_.learn_equal(condition.left, condition.right);
      }
      b.set_origin(node->origin);
      b.add_node(std::move(guard), {}, {});
    }
  }

  std::set<Dim> input_symbols_;
  std::map<const Node*, Value> inputs_;
  Substitution substitute_;
};

}  // namespace

Graph unify_dims(const Graph& graph) {
  Unifier unifier(graph);
  return rewrite(graph,
                 [&](Rewriter& r, const Node& node) { return unifier.rewrite_node(r, node); });
}

}  // namespace hardtack
