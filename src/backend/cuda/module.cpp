#include "backend/cuda/module.h"

#include <utility>

#include "backend/cuda/loops.h"
#include "backend/cuda/routine_calls.h"
#include "backend/cuda/save_launches.h"
#include "backend/lowering/lower.h"
#include "plan/workspace.h"

namespace hardtack::cuda {

Module::Module(const Graph& graph, std::vector<lowering::GrowingState> states, Gpu gpu)
    : lowering::Module(plan::alignment), gpu_(std::move(gpu)) {
  growing_states = std::move(states);
  lowering::lower(graph, *this);
  drop_unread_flags(program, functions);
  delay_checks(program);
}

bool Module::has_routine(const Node& node, const Constants& constants) const {
  return cuda::has_routine(node, constants);
}

bool Module::packs_weights(const Node& node, const Constants& constants) const {
  return cuda::packs_weights(node, constants);
}

bool Module::reads_in_place(const Node& node, Value operand, const Constants& constants) const {
  return cuda::reads_in_place(node, operand, constants);
}

bool Module::fits_in_epilogue(const Node& node) const { return cuda::fits_in_epilogue(node); }

void Module::launch_chain(const std::vector<const Node*>& chain, const lowering::Location& to,
                          lowering::Launcher& launcher) {
  launch_routine(chain, to, gpu_, launcher, *this, functions);
}

void Module::schedule(std::string_view kind, kernel::Kernel kernel, plan::Launch& launch,
                      const Origin& origin) {
  schedule_loops(kind, std::move(kernel), origin, gpu_, functions, launch);
}

}  // namespace hardtack::cuda
