#include "backend/cpu/routines/forest.h"

#include "backend/cpu/routines/compact.h"
#include "backend/cpu/routines/tiling.h"
#include "ops/forest.h"

namespace hardtack::cpu {
namespace {

enum Operand : std::uint8_t { rows, columns, thresholds, children, leaves, weights };

std::int64_t number(const Node& node, const char* name) {
  return attribute_of<std::int64_t>(node, name);
}

}  // namespace

bool is_large_forest(const Node& node) {
  constexpr std::int64_t fewest_trees = 8;
  return is_composite(node, composite_name::tree_ensemble) && node.results[0].dtype == DType::f32 &&
         number(node, "trees") >= fewest_trees &&
         attribute_of<std::string>(node, "combine") == to_string(ScalarOp::add);
}

Routine choose_forest(const Node& node, const Target& target) {
  const Shape& result = node.results[0].shape;
  const auto entry_bytes = [&](Operand table) {
    return static_cast<std::int64_t>(size_of(node.operands[table].dtype()));
  };
  const std::int64_t block =
      even_block(number(node, "trees"), wants_compact_routines(target) ? 8 : 128, 1);

  Routine routine;
  routine.function = "ht_forest";
  routine.header = "kernels/forest.h";
  routine.operands = {"rows", "columns", "thresholds", "children", "leaves", "weights"};
  routine.sizes = {
      {"column_bytes", entry_bytes(columns)},
      {"child_bytes", entry_bytes(children)},
      {"leaf_bytes", entry_bytes(leaves)},
      {"row_stride", node.operands[rows].dim(1)},
      {"groups", number(node, "groups")},
      {"trees", number(node, "trees")},
      {"depth", number(node, "depth")},
      {"width", node.operands[weights].dim(1)},
      {"tree_block", block},
  };
  routine.tiles = result[0];
  routine.scratch_bytes = (result[1] + 2 * block) * float_bytes;
  return routine;
}

}  // namespace hardtack::cpu
