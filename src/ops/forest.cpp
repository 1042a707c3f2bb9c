#include "ops/forest.h"

#include <algorithm>
#include <limits>

#include "ops/arithmetic.h"
#include "ops/forest_tables.h"
#include "ops/loops.h"
#include "ops/shapes.h"

namespace hardtack {
namespace {

using Column = ForestTables::Column;

/// Each level waits for the one before it, so a processor is only kept busy by walking several
/// trees at once, and it looks only so far ahead. Deeper trees are walked in turns of a loop.
constexpr std::int64_t most_unrolled_levels = 8;
constexpr std::int64_t levels_per_turn = 4;

/// Narrow numbers leave more of the trees in the cache.
Value index_table(Builder& b, const std::vector<std::int64_t>& numbers) {
  const bool are_small = std::ranges::max(numbers) < std::numeric_limits<std::uint16_t>::max();
  return b.constant(
      Tensor::from_integers(are_small ? DType::u16 : DType::u32, {std::ssize(numbers)}, numbers));
}

Value look_up(Builder& b, Value table, Value positions, int axis = 0) {
  return b.gather(table, b.cast(positions, DType::i64), axis);
}

/// For `values` [rows, sets].
Value memberships(Builder& b, Value values, std::span<const Column> sets) {
  std::size_t most = 0;
  for (const Column& set : sets) most = std::max(most, set.members.size());
  std::vector<double> members;
  for (std::size_t i = 0; i < most; ++i) {
    for (const Column& set : sets) members.push_back(set.members[i % set.members.size()]);
  }
  const Extents extents = {static_cast<std::int64_t>(most), std::ssize(sets)};
  const Value table = b.constant(Tensor::from_doubles(values.dtype(), extents, members));
  const Value hits = b.cast(b.equal(b.unsqueeze(values, {1}), table), values.dtype());
  return b.select(is_nan(b, values), values, b.squeeze(b.reduce(ScalarOp::max, hits, {1}), {1}));
}

/// Either all of the columns have members, or none has.
Value compute_columns(Builder& b, Value x, std::span<const Column> columns) {
  std::vector<std::int64_t> features;
  std::vector<double> factors;
  for (const Column& column : columns) {
    features.push_back(column.feature);
    factors.push_back(column.factor);
  }
  b.require_at_most(std::ranges::max(features) + 1, x.dim(1),
                    "the trees test more features than the input has");
  Value values = look_up(b, x, index_table(b, features), 1);
  if (!columns.front().members.empty()) values = memberships(b, values, columns);
  return b.mul(values, b.constant(Tensor::from_doubles(x.dtype(), {std::ssize(factors)}, factors)));
}

Value compute_rows(Builder& b, Value x, std::span<const Column> columns) {
  if (columns.empty()) return b.full(x.dtype(), {x.dim(0), 1}, 0);
  const std::size_t plain =
      std::ranges::count_if(columns, [](const Column& column) { return column.members.empty(); });
  Values parts;
  for (const auto part : {columns.first(plain), columns.subspan(plain)}) {
    if (!part.empty()) parts.push_back(compute_columns(b, x, part));
  }
  return b.concat(parts, 1);
}

/// Moves `positions` [rows, groups, trees] down by some levels. `tests` are the rows, the columns,
/// the thresholds and the children.
Value descend(Builder& b, Value positions, const Values& tests, std::int64_t levels) {
  const Value rows = tests[0];
  const Value values = b.reshape(rows, {element_count(rows.shape())});
  const Value row_starts = b.mul(b.iota({rows.dim(0), 1, 1}, 0), b.symbolic(rows.dim(1)));
  for (std::int64_t level = 0; level < levels; ++level) {
    const Value column = b.cast(look_up(b, tests[1], positions), DType::i64);
    const Value value = look_up(b, values, b.add(row_starts, column));
    const Value passes = b.less_equal(value, look_up(b, tests[2], positions));
    const Value first_child = look_up(b, tests[3], positions);
    positions = b.add(b.cast(first_child, DType::u32), b.cast(passes, DType::u32));
  }
  return positions;
}

/// The position of the leaf that each row reaches in each tree.
Value walk(Builder& b, const Values& tests, const ForestTables& tables) {
  const Shape shape = {tests[0].dim(0), tables.groups, tables.trees};
  const Value roots = b.reshape(b.iota(shape[1] * shape[2]), {1, shape[1], shape[2]});
  const std::int64_t turns =
      tables.depth <= most_unrolled_levels ? 0 : (tables.depth - 1) / levels_per_turn;
  const Value start =
      b.broadcast_to(descend(b, roots, tests, tables.depth - turns * levels_per_turn), shape);
  if (turns == 0) return start;
  const auto turn = [](Builder& inner, Value, const Values& state, const Values& invariants) {
    return Iteration{.state = {descend(inner, state[0], invariants, levels_per_turn)}};
  };
  return iterate(b, b.symbolic(turns), {}, {start}, tests, 0, turn)[0];
}

}  // namespace

Value forest_scores(Builder& b, Value x, const Forest& forest, ScalarOp combine) {
  const DType dtype = expect_float(expect_rank(x, 2, "the input")).dtype();
  const ForestTables tables = tabulate(forest, dtype, combine);
  const Extents positions = {std::ssize(tables.thresholds)};
  const Values operands = {compute_rows(b, x, tables.row),
                           index_table(b, tables.columns),
                           b.constant(Tensor::from_doubles(dtype, positions, tables.thresholds)),
                           index_table(b, tables.children),
                           index_table(b, tables.leaves),
                           b.constant(tables.weights)};
  const auto body = [&](Builder& inner, const Values& in) {
    const Value reached = walk(inner, sublist(in, 0, 4), tables);
    // Single weights are looked up for every position in advance, which saves a step.
    const Value votes = in[5].dim(1) == 1 ? look_up(inner, look_up(inner, in[5], in[4]), reached)
                                          : look_up(inner, in[5], look_up(inner, in[4], reached));
    return Values{inner.reshape(inner.reduce(combine, votes, {2}), {x.dim(0), forest.targets})};
  };
  const Value scores = b.composite(std::string(composite_name::tree_ensemble),
                                   {{"combine", std::string(to_string(combine))},
                                    {"depth", tables.depth},
                                    {"groups", tables.groups},
                                    {"trees", tables.trees}},
                                   operands, body)[0];
  if (combine == ScalarOp::add) return scores;
  const Value no_vote = b.constant(identity_of(combine, dtype));
  return b.select(b.equal(scores, no_vote), b.like(x, 0), scores);
}

}  // namespace hardtack
