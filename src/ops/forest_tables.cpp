#include "ops/forest_tables.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "ops/shapes.h"

namespace hardtack {
namespace {

using Test = Forest::Test;
using Column = ForestTables::Column;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
/// Every set is padded to the largest, so a larger one is tested in parts.
constexpr std::size_t most_members = 32;
constexpr std::int64_t most_table_entries = std::int64_t{1} << 28;

constexpr std::int64_t no_target = -1;
constexpr std::int64_t several_targets = -2;

std::int64_t join_targets(std::int64_t a, std::int64_t b) {
  if (a == no_target || a == b) return b;
  return b == no_target ? a : several_targets;
}

void check_table_size(std::int64_t rows, std::int64_t columns) {
  if (element_count(Extents{rows, columns}) <= most_table_entries) return;
  throw UserError("the trees need a table of {} by {} entries, and the limit is {}", rows, columns,
                  most_table_entries)
      .with_hint("export fewer trees or fewer targets in one node");
}

/// The largest T that is below `bound`, or that is at most `bound`, if there is one.
template <typename T>
std::optional<double> largest_below(double bound, bool may_equal) {
  if (std::isnan(bound) || (bound == -infinity && !may_equal)) return std::nullopt;
  const double largest = std::numeric_limits<T>::max();
  T value = static_cast<T>(std::isinf(bound) ? bound : std::clamp(bound, -largest, largest));
  if (may_equal ? value > bound : value >= bound) value = std::nextafter(value, T(-infinity));
  return value;
}

/// A node whose test, if it has one, is `column <= threshold`.
struct Step {
  Column column;
  double threshold = 0;
  std::size_t if_false = 0;
  std::size_t if_true = 0;
  std::map<std::int64_t, double> votes;
  /// The most tests on a path from here, so 0 in a leaf.
  std::int64_t depth = 0;
  std::int64_t target = no_target;
  auto operator<=>(const Step&) const = default;
};

/// The nodes of a forest as steps. Equal subtrees are one step, which shows where exporters have
/// spelt a set of categories as a chain of tests, each with its own copy of a subtree.
class Steps {
 public:
  Steps(const Forest& forest, DType dtype, ScalarOp combine)
      : forest_(forest), dtype_(dtype), combine_(combine), step_of_(forest.nodes.size()) {
    add({});
  }

  /// A leaf without votes.
  static constexpr std::size_t abstention = 0;

  const Step& operator[](std::size_t number) const { return *steps_[number]; }
  std::size_t size() const { return steps_.size(); }

  /// Trees may be too deep for recursion.
  std::size_t add_tree(std::size_t root) {
    std::vector<std::size_t> path;
    const auto enter = [&](std::size_t number) {
      if (number >= step_of_.size()) throw UserError("a tree leads to a node that does not exist");
      if (step_of_[number]) return false;
      if (path.size() == step_of_.size()) throw UserError("a tree has a cycle");
      path.push_back(number);
      return true;
    };
    for (enter(root); !path.empty();) {
      const Forest::Node& node = forest_.nodes[path.back()];
      if (node.test != Test::leaf && (enter(node.if_true) || enter(node.if_false))) continue;
      step_of_[path.back()] = node.test == Test::leaf ? add_leaf(node) : add_branch(node);
      path.pop_back();
    }
    return converted(root);
  }

 private:
  std::size_t converted(std::size_t node) const { return step_of_[node].value_or(abstention); }

  std::size_t add(Step step) {
    const auto [entry, is_new] = numbers_.try_emplace(std::move(step), steps_.size());
    if (is_new) steps_.push_back(&entry->first);
    return entry->second;
  }

  std::size_t add_leaf(const Forest::Node& node) {
    Step leaf;
    for (const auto& [target, weight] : node.votes) {
      if (target < 0 || target >= forest_.targets) {
        throw UserError("a leaf votes for target {}, but there are {}", target, forest_.targets);
      }
      if (std::isnan(weight)) throw UserError("a leaf has the weight NaN");
      const auto [entry, is_new] = leaf.votes.try_emplace(target, weight);
      if (!is_new) entry->second = combined(entry->second, weight);
      leaf.target = join_targets(leaf.target, target);
    }
    return add(std::move(leaf));
  }

  double combined(double a, double b) const {
    if (combine_ == ScalarOp::add) return a + b;
    return combine_ == ScalarOp::min ? std::min(a, b) : std::max(a, b);
  }

  std::size_t add_branch(const Forest::Node& node) {
    if (node.feature < 0 || node.feature >= max_axis_size) {
      throw UserError("a tree tests feature {}", node.feature);
    }
    std::size_t if_true = converted(node.if_true);
    std::size_t if_false = converted(node.if_false);
    if (node.test == Test::member) return add_membership(node, if_true, if_false);

    // Turn the test into "value < bound" or "value <= bound", which NaN fails.
    bool points_down = node.test == Test::at_most || node.test == Test::less;
    bool may_equal = node.test == Test::at_most || node.test == Test::at_least;
    if (std::isnan(node.threshold)) return add_nan_test(node, if_true, if_false);
    if (node.nan_passes) {
      std::swap(if_true, if_false);
      points_down = !points_down;
      may_equal = !may_equal;
    }
    const auto threshold = rounded_down(points_down ? node.threshold : -node.threshold, may_equal);
    if (!threshold) return if_false;
    // "Below 0" is "at most a denormal", which ARMv7's NEON takes for 0. So both sides grow.
    const bool is_denormal =
        dtype_ == DType::f32 && std::fpclassify(static_cast<float>(*threshold)) == FP_SUBNORMAL;
    const double scale = is_denormal ? 0x1p64 : 1;
    return add_test({{}, node.feature, points_down ? scale : -scale}, *threshold * scale, if_true,
                    if_false);
  }

  /// For a test that no number passes.
  std::size_t add_nan_test(const Forest::Node& node, std::size_t if_true, std::size_t if_false) {
    return node.nan_passes ? add_test({{}, node.feature}, infinity, if_false, if_true) : if_false;
  }

  std::size_t add_membership(const Forest::Node& node, std::size_t if_true, std::size_t if_false) {
    std::size_t rest = if_false;
    for (const double member : node.members) {
      if (rounded_down(member, true) != member) continue;
      rest = add_equality(node.feature, member, node.nan_passes, if_true, rest);
    }
    return rest == if_false ? add_nan_test(node, if_true, if_false) : rest;
  }

  std::size_t add_equality(std::int64_t feature, double value, bool nan_passes,
                           std::size_t if_member, std::size_t otherwise) {
    std::vector<double> members;
    const Step& next = (*this)[otherwise];
    const Column& set = next.column;
    const bool joins = !set.members.empty() && set.members.size() < most_members &&
                       set.feature == feature &&
                       (set.factor < 0 ? next.if_true : next.if_false) == if_member;
    if (joins) {
      members = set.members;
      nan_passes = nan_passes || set.factor > 0;
      otherwise = set.factor < 0 ? next.if_false : next.if_true;
    }
    members.insert(std::ranges::lower_bound(members, value), value);
    if (nan_passes) return add_test({std::move(members), feature}, 0.5, otherwise, if_member);
    return add_test({std::move(members), feature, -1}, -0.5, if_member, otherwise);
  }

  std::size_t add_test(Column column, double threshold, std::size_t if_true, std::size_t if_false) {
    if (if_true == if_false) return if_true;
    const Step& first = (*this)[if_true];
    const Step& second = (*this)[if_false];
    return add({.column = std::move(column),
                .threshold = threshold,
                .if_false = if_false,
                .if_true = if_true,
                .depth = 1 + std::max(first.depth, second.depth),
                .target = join_targets(first.target, second.target)});
  }

  std::optional<double> rounded_down(double bound, bool may_equal) const {
    return dtype_ == DType::f32 ? largest_below<float>(bound, may_equal)
                                : largest_below<double>(bound, may_equal);
  }

  const Forest& forest_;
  DType dtype_;
  ScalarOp combine_;
  std::vector<std::optional<std::size_t>> step_of_;
  std::map<Step, std::size_t> numbers_;
  std::vector<const Step*> steps_;
};

/// Sets the groups, the trees and the depth, and gives the matrix of roots.
std::vector<std::size_t> group_roots(const Forest& forest, Steps& steps, ForestTables& tables) {
  std::vector<std::size_t> roots;
  tables.groups = forest.targets;
  for (const std::size_t node : forest.roots) {
    const Step& root = steps[roots.emplace_back(steps.add_tree(node))];
    if (root.target == several_targets) tables.groups = 1;
    tables.depth = std::max(tables.depth, root.depth);
  }
  std::map<std::int64_t, std::vector<std::size_t>> groups;
  tables.trees = 1;
  for (const std::size_t root : roots) {
    if (steps[root].target == no_target) continue;
    auto& group = groups[tables.groups == 1 ? 0 : steps[root].target];
    group.push_back(root);
    tables.trees = std::max<std::int64_t>(tables.trees, std::ssize(group));
  }
  check_table_size(tables.groups, tables.trees);
  roots.assign(tables.groups * tables.trees, Steps::abstention);
  for (const auto& [target, group] : groups) {
    std::ranges::copy(group, roots.begin() + target * tables.trees);
  }
  return roots;
}

/// Appends each branch's pair of children to `placed`, breadth first, and says where.
std::vector<std::int64_t> place_children(const Steps& steps, std::vector<std::size_t>& placed) {
  std::vector<std::int64_t> children;
  std::vector<std::int64_t> pair_of(steps.size(), 0);
  for (std::int64_t position = 0; position < std::ssize(placed); ++position) {
    const Step& step = steps[placed[position]];
    std::int64_t& pair = pair_of[placed[position]];
    if (step.depth > 0 && pair == 0) {
      pair = std::ssize(placed);
      placed.insert(placed.end(), {step.if_false, step.if_true});
    }
    children.push_back(step.depth > 0 ? pair : position);
  }
  return children;
}

void tabulate_tests(const Steps& steps, const std::vector<std::size_t>& placed,
                    ForestTables& tables) {
  std::map<Column, std::int64_t> numbers;
  for (const std::size_t step : placed) {
    if (steps[step].depth > 0) numbers.try_emplace(steps[step].column);
  }
  for (auto& [column, number] : numbers) {
    number = std::ssize(tables.row);
    tables.row.push_back(column);
  }
  for (const std::size_t number : placed) {
    const Step& step = steps[number];
    tables.columns.push_back(step.depth > 0 ? numbers.at(step.column) : 0);
    tables.thresholds.push_back(step.depth > 0 ? step.threshold : not_a_number);
  }
}

void tabulate_leaves(const Steps& steps, const std::vector<std::size_t>& placed, std::int64_t width,
                     const Tensor& no_vote, ForestTables& tables) {
  std::map<std::size_t, std::int64_t> rows;
  for (const std::size_t step : placed) {
    const std::size_t leaf = steps[step].depth > 0 ? Steps::abstention : step;
    tables.leaves.push_back(rows.try_emplace(leaf, std::ssize(rows)).first->second);
  }
  check_table_size(std::ssize(rows), width);
  std::vector<double> weights(rows.size() * width, no_vote.double_at(0));
  for (const auto& [leaf, row] : rows) {
    for (const auto& [target, weight] : steps[leaf].votes) {
      weights[row * width + target % width] = weight;
    }
  }
  tables.weights = Tensor::from_doubles(no_vote.dtype(), {std::ssize(rows), width}, weights);
}

}  // namespace

ForestTables tabulate(const Forest& forest, DType dtype, ScalarOp combine) {
  if (forest.targets < 1) throw UserError("the trees have {} targets", forest.targets);
  ForestTables tables;
  Steps steps(forest, dtype, combine);
  std::vector<std::size_t> placed = group_roots(forest, steps, tables);
  tables.children = place_children(steps, placed);
  tabulate_tests(steps, placed, tables);
  tabulate_leaves(steps, placed, forest.targets / tables.groups, identity_of(combine, dtype),
                  tables);
  return tables;
}

}  // namespace hardtack
