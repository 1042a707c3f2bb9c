// What a run on Solana costs, as text.
#pragma once

#include <string>

#include "run/bench.h"

namespace hardtack::cli {

/// "2 transactions, 1,512,034 compute units"
std::string describe_cost(const ChainCost& cost);

/// A line for each transaction that a cluster has.
std::string describe_signatures(const ChainCost& cost);

/// What was measured, beside the bound.
std::string describe_against_bound(const ChainCost& cost, const ManifestModel& model);

/// The bound of each step, and of each kind of step.
std::string describe_step_bounds(const ManifestModel& model);

}  // namespace hardtack::cli
