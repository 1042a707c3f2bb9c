// A forest in a form that needs no branches. Whatever its test, a node at position i is followed by
//
//     children[i] + (row[columns[i]] <= thresholds[i])
//
// A leaf is its own child and has the threshold NaN, so walking on from it changes nothing.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "ops/forest.h"

namespace hardtack {

struct ForestTables {
  /// What a row holds for the trees: a feature, or with `members` 1 if it is one of them and 0 if
  /// not. NaN stays NaN. It fails every test, so a test that NaN must pass is made the opposite
  /// test of the negated value.
  struct Column {
    std::vector<double> members;
    std::int64_t feature = 0;
    double factor = 1;  ///< It is negative for a negated value.
    auto operator<=>(const Column&) const = default;
  };

  /// Sorted, so those without members come first.
  std::vector<Column> row;

  // By position. The roots come first, as a matrix [groups, trees], and then level after level.
  std::vector<std::int64_t> columns;
  std::vector<double> thresholds;
  std::vector<std::int64_t> children;
  std::vector<std::int64_t> leaves;  ///< Rows of `weights`.

  /// If each tree votes for one target, there is a group of trees for each target. If not, there is
  /// one group, whose leaves have a weight for each target.
  std::int64_t groups = 1;
  std::int64_t trees = 0;
  std::int64_t depth = 0;
  /// [leaves, targets / groups]. The identity of the combining operation stands for no vote.
  Tensor weights;
};

/// For features of type f32 or f64.
ForestTables tabulate(const Forest& forest, DType dtype, ScalarOp combine);

}  // namespace hardtack
