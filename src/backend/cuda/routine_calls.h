// Which nodes the routines of runtime/cuda/kernels/ compute, and how a node becomes a launch of
// one.
#pragma once

#include "backend/lowering/functions.h"
#include "backend/lowering/launcher.h"
#include "target/target.h"

namespace hardtack::cuda {

using lowering::Constants;

/// Whether the back end wants this composite whole.
bool keeps_composite(const Node& node);

// These answer for lowering::Routines.
bool has_routine(const Node& node, const Constants& constants);
bool packs_weights(const Node& node, const Constants& constants);
bool reads_in_place(const Node& node, Value operand, const Constants& constants);
bool fits_in_epilogue(const Node& node);

/// Adds to the module the launches that write the last of a chain of nodes: a routine's, and then
/// its epilogue.
void launch_routine(const std::vector<const Node*>& chain, const lowering::Location& to,
                    const Gpu& gpu, lowering::Launcher& launcher, lowering::Module& module,
                    lowering::Functions& functions);

}  // namespace hardtack::cuda
