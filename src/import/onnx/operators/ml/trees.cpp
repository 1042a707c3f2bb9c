// Tree ensembles: the classifier and the regressor, and TreeEnsemble, which replaces both.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "import/onnx/operators.h"
#include "import/onnx/operators/ml/common.h"
#include "ops/forest.h"

namespace hardtack::onnx {
namespace {

using Test = Forest::Test;

struct Mode {
  std::string_view name;
  Test test;
  bool is_inverted = false;
};

/// In the order in which TreeEnsemble numbers them.
constexpr Mode modes[] = {
    {"BRANCH_LEQ", Test::at_most},   {"BRANCH_LT", Test::less},
    {"BRANCH_GTE", Test::at_least},  {"BRANCH_GT", Test::greater},
    {"BRANCH_EQ", Test::member},     {"BRANCH_NEQ", Test::member, true},
    {"BRANCH_MEMBER", Test::member},
};

/// In the order in which TreeEnsemble numbers them.
enum class Aggregate : std::uint8_t { average, sum, min, max };

Reals elements_of(const Tensor& tensor) {
  Reals values(tensor.size());
  for (std::int64_t i = 0; i < tensor.size(); ++i) values[i] = tensor.double_at(i);
  return values;
}

/// A list of floats, or its twin that holds doubles.
Reals reals_or_tensor(NodeView& node, const std::string& name) {
  const std::string twin = name + "_as_tensor";
  const Reals floats = node.reals(name);
  return node.has(twin) ? elements_of(node.tensor(twin)) : floats;
}

Integers integer_list(NodeView& node, std::string_view name, std::size_t count) {
  Integers values = node.integers(name);
  expect_count(name, values.size(), count);
  return values;
}

/// The attributes that have one value for each node in every version of the operator.
class Branches {
 public:
  Branches(NodeView& node, Reals thresholds)
      : thresholds_(std::move(thresholds)),
        features_(integer_list(node, "nodes_featureids", size())),
        true_ids_(integer_list(node, "nodes_truenodeids", size())),
        false_ids_(integer_list(node, "nodes_falsenodeids", size())),
        nan_passes_(node.integers("nodes_missing_value_tracks_true", Integers{})) {
    nan_passes_.resize(size());
    node.ignore({"nodes_hitrates", "nodes_hitrates_as_tensor"});
  }

  std::size_t size() const { return thresholds_.size(); }
  std::int64_t true_id(std::size_t i) const { return true_ids_[i]; }
  std::int64_t false_id(std::size_t i) const { return false_ids_[i]; }

  Forest::Node node(std::size_t i, const Mode& mode, std::size_t if_true,
                    std::size_t if_false) const {
    Forest::Node node{.test = mode.test, .feature = features_[i], .threshold = thresholds_[i]};
    if (mode.test == Test::member) node.members = {thresholds_[i]};
    // NaN differs from everything, whatever the attribute says.
    node.nan_passes = nan_passes_[i] != 0 && !mode.is_inverted;
    node.if_true = mode.is_inverted ? if_false : if_true;
    node.if_false = mode.is_inverted ? if_true : if_false;
    return node;
  }

 private:
  Reals thresholds_;
  Integers features_;
  Integers true_ids_;
  Integers false_ids_;
  Integers nan_passes_;
};

const Mode& mode_named(std::string_view name) {
  const Mode* found = std::ranges::find(modes, name, &Mode::name);
  if (found == std::end(modes) || found->name == "BRANCH_MEMBER") {
    throw UserError("a node has the unknown mode '{}'", name);
  }
  return *found;
}

/// The older operators name a node by its tree and its number there. `prefix` begins the names of
/// the attributes that list the leaves' votes.
Forest read_named_nodes(NodeView& node, const std::string& prefix, std::int64_t targets) {
  const Branches branches(node, reals_or_tensor(node, "nodes_values"));
  const Integers trees = integer_list(node, "nodes_treeids", branches.size());
  const Integers ids = integer_list(node, "nodes_nodeids", branches.size());
  const std::vector<std::string_view> mode_names = node.texts("nodes_modes");
  expect_count("nodes_modes", mode_names.size(), branches.size());

  Forest forest{.nodes = std::vector<Forest::Node>(branches.size()), .targets = targets};
  std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> positions;
  std::set<std::int64_t> trees_seen;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    if (!positions.try_emplace({trees[i], ids[i]}, i).second) {
      throw UserError("tree {} has two nodes with the number {}", trees[i], ids[i]);
    }
    if (trees_seen.insert(trees[i]).second) forest.roots.push_back(i);
  }
  const auto position_of = [&](std::int64_t tree, std::int64_t id) {
    const auto found = positions.find({tree, id});
    if (found == positions.end()) throw UserError("tree {} has no node {}", tree, id);
    return found->second;
  };
  for (std::size_t i = 0; i < branches.size(); ++i) {
    if (mode_names[i] == "LEAF") continue;
    const std::size_t if_true = position_of(trees[i], branches.true_id(i));
    const std::size_t if_false = position_of(trees[i], branches.false_id(i));
    forest.nodes[i] = branches.node(i, mode_named(mode_names[i]), if_true, if_false);
  }

  const Reals weights = reals_or_tensor(node, prefix + "_weights");
  const Integers voting_trees = integer_list(node, prefix + "_treeids", weights.size());
  const Integers leaves = integer_list(node, prefix + "_nodeids", weights.size());
  const Integers voted_for = integer_list(node, prefix + "_ids", weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    forest.nodes[position_of(voting_trees[i], leaves[i])].votes.push_back(
        {voted_for[i], weights[i]});
  }
  return forest;
}

/// TreeEnsemble names a node by its position among the branches or among the leaves.
Forest read_numbered_nodes(NodeView& node) {
  const Branches branches(node, elements_of(node.tensor("nodes_splits")));
  const Tensor mode_numbers = node.tensor("nodes_modes");
  expect_count("nodes_modes", mode_numbers.size(), branches.size());
  const Integers true_is_leaf = integer_list(node, "nodes_trueleafs", branches.size());
  const Integers false_is_leaf = integer_list(node, "nodes_falseleafs", branches.size());
  const Reals weights = elements_of(node.tensor("leaf_weights"));
  const Integers voted_for = integer_list(node, "leaf_targetids", weights.size());
  const Reals sets =
      node.has("membership_values") ? elements_of(node.tensor("membership_values")) : Reals{};

  const auto position_of = [&](std::int64_t id, bool is_leaf) {
    if (id < 0 || id >= std::ssize(is_leaf ? voted_for : true_is_leaf)) {
      throw UserError("there is no {} {}", is_leaf ? "leaf" : "node", id);
    }
    return id + (is_leaf ? branches.size() : 0);
  };
  Forest forest{.targets = node.integer("n_targets")};
  auto next_set = sets.begin();
  for (std::size_t i = 0; i < branches.size(); ++i) {
    const std::int64_t number = mode_numbers.integer_at(static_cast<std::int64_t>(i));
    if (number < 0 || number >= std::ssize(modes)) {
      throw UserError("a node has the unknown mode {}", number);
    }
    const std::size_t if_true = position_of(branches.true_id(i), true_is_leaf[i] != 0);
    const std::size_t if_false = position_of(branches.false_id(i), false_is_leaf[i] != 0);
    forest.nodes.push_back(branches.node(i, modes[number], if_true, if_false));
    if (modes[number].name != "BRANCH_MEMBER") continue;
    if (next_set == sets.end()) throw UserError("membership_values has too few sets");
    const auto end = std::find_if(next_set, sets.end(), [](double x) { return std::isnan(x); });
    forest.nodes.back().members.assign(next_set, end);
    next_set = end == sets.end() ? end : end + 1;
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    forest.nodes.push_back({.votes = {{voted_for[i], weights[i]}}});
  }
  for (const std::int64_t root : node.integers("tree_roots")) {
    forest.roots.push_back(position_of(root, false));
  }
  return forest;
}

/// Integers are compared as float32, as in ONNX Runtime.
Value aggregate_votes(Builder& b, NodeView& node, const Forest& forest, Aggregate aggregate) {
  const bool is_double = node.input(0).dtype() == DType::f64;
  const Value x = feature_rows(b, node, is_double ? DType::f64 : DType::f32);
  if (aggregate == Aggregate::min) return forest_scores(b, x, forest, ScalarOp::min);
  if (aggregate == Aggregate::max) return forest_scores(b, x, forest, ScalarOp::max);
  const Value sums = forest_scores(b, x, forest, ScalarOp::add);
  if (aggregate == Aggregate::sum) return sums;
  return b.div(sums, b.like(x, static_cast<double>(forest.roots.size())));
}

Value with_base_values(Builder& b, Value scores, const Reals& bases) {
  if (bases.empty()) return scores;
  expect_count("base_values", bases.size(), scores.dim(1).value());
  return b.add(scores, constant_vector(b, bases, scores.dtype()));
}

Values lower_regressor(Builder& b, NodeView& node) {
  const Forest forest = read_named_nodes(node, "target", node.integer("n_targets"));
  const auto aggregate =
      node.choice<Aggregate>("aggregate_function", {{"SUM", Aggregate::sum},
                                                    {"AVERAGE", Aggregate::average},
                                                    {"MIN", Aggregate::min},
                                                    {"MAX", Aggregate::max}});
  const Value votes = aggregate_votes(b, node, forest, aggregate);
  const Value scores = with_base_values(b, votes, reals_or_tensor(node, "base_values"));
  return {b.cast(transformed(b, scores, post_transform(node)), DType::f32)};
}

Values lower_classifier(Builder& b, NodeView& node) {
  const Integers labels = class_labels(node, "classlabels_int64s");
  const Reals bases = reals_or_tensor(node, "base_values");
  const Transform transform = post_transform(node);
  const Integers ids = node.integers("class_ids");
  const auto votes_only_for = [&](std::int64_t id) {
    return labels.size() == 2 && std::ranges::count(ids, id) == std::ssize(ids);
  };
  // Exporters give a binary classifier one score: that of the second class, listed as the first.
  const bool has_one_score = votes_only_for(0) && bases.size() < 2;
  const Forest forest = read_named_nodes(node, "class", has_one_score ? 1 : std::ssize(labels));
  Value scores = with_base_values(b, aggregate_votes(b, node, forest, Aggregate::sum), bases);
  Value winners = best_classes(b, scores);
  if (votes_only_for(0) || votes_only_for(1)) {
    const bool is_margin = transform == Transform::logistic ||
                           std::ranges::any_of(reals_or_tensor(node, "class_weights"),
                                               [](double weight) { return weight < 0; });
    const Value score = b.slice(scores, 1, votes_only_for(0) ? 0 : 1, 1);
    winners = b.less(b.like(score, is_margin ? 0 : 0.5), score);
    if (has_one_score) scores = both_classes(b, score, is_margin);
  }
  return {labels_at(b, labels, winners), b.cast(transformed(b, scores, transform), DType::f32)};
}

template <typename Enum>
Enum numbered_choice(NodeView& node, std::string_view name, Enum fallback, Enum last) {
  const std::int64_t number = node.integer(name, static_cast<std::int64_t>(fallback));
  if (number < 0 || number > static_cast<std::int64_t>(last)) {
    throw UserError("the attribute '{}' has the unknown value {}", name, number);
  }
  return static_cast<Enum>(number);
}

Values lower_tree_ensemble(Builder& b, NodeView& node) {
  const auto aggregate =
      numbered_choice(node, "aggregate_function", Aggregate::sum, Aggregate::max);
  const auto transform =
      numbered_choice(node, "post_transform", Transform::none, Transform::probit);
  const Value scores = aggregate_votes(b, node, read_numbered_nodes(node), aggregate);
  return {transformed(b, scores, transform)};
}

}  // namespace

OperatorTable tree_operators() {
  const OperatorTable table = {
      {"TreeEnsemble", lower_tree_ensemble},
      {"TreeEnsembleClassifier", lower_classifier},
      {"TreeEnsembleRegressor", lower_regressor},
  };
  return in_domain(domain::ml, table);
}

}  // namespace hardtack::onnx
