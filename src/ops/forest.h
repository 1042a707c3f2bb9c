// Ensembles of decision trees.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/builder.h"

namespace hardtack {

namespace composite_name {
inline constexpr std::string_view tree_ensemble = "tree_ensemble";
}  // namespace composite_name

struct Forest {
  enum class Test : std::uint8_t { leaf, at_most, less, at_least, greater, member };

  struct Vote {
    std::int64_t target = 0;
    double weight = 0;
  };

  struct Node {
    Test test = Test::leaf;
    std::int64_t feature = 0;
    double threshold = 0;
    std::vector<double> members;  ///< For Test::member.
    bool nan_passes = false;
    std::size_t if_true = 0;
    std::size_t if_false = 0;
    std::vector<Vote> votes;  ///< Of a leaf.
  };

  std::vector<Node> nodes;
  std::vector<std::size_t> roots;
  std::int64_t targets = 1;
};

/// [rows, targets]: the votes of the leaves that the rows of a float matrix reach, combined by add,
/// min or max. A target that gets no vote is 0. Every comparison is exact. Throws UserError if the
/// forest has a cycle, or names a node, a feature or a target that does not exist.
///
/// The composite takes the tables of ops/forest_tables.h. Attributes: "combine", "depth", "groups",
/// "trees".
Value forest_scores(Builder& b, Value x, const Forest& forest, ScalarOp combine);

}  // namespace hardtack
