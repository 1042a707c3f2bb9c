// A planned program as runtime/solana/step_table.h has it: rows, jumps and places in areas.
#pragma once

#include "backend/solana/compile.h"
#include "backend/solana/module.h"

namespace hardtack::solana {

struct Place {
  enum class Area : std::uint8_t { inputs, outputs, workspace, seed, weights };

  Area area = Area::workspace;
  std::int64_t offset = 0;
  std::int64_t part = 0;  ///< Of the weights.
};

/// What the C needs to know of a step, beyond what its users do.
struct Row {
  int function = 0;  ///< Of a launch.
  std::vector<Place> places;
};

struct StepTable {
  Layout layout;
  std::vector<Step> steps;
  std::vector<Row> rows;        ///< One for each step.
  std::int64_t live_bytes = 0;  ///< As in plan::Workspace.
};

/// Throws UserError if the data is more than a program can reach.
[[nodiscard]] StepTable make_step_table(const Graph& graph, const Module& module,
                                        const Options& options);

}  // namespace hardtack::solana
