#include "backend/cpu/module.h"

#include "backend/lowering/lower.h"
#include "plan/workspace.h"
#include "target/chooser.h"

namespace hardtack::cpu {
namespace {

/// These are multiples of every vector step, so an element takes the same path through the code
/// however the tiles are dealt out.
constexpr kernel::Granularity granularity{.plain_turns = 1024, .reducing_turns = 64};

}  // namespace

Module::Module(const Graph& graph, std::vector<lowering::GrowingState> states, Target target)
    : lowering::Module(plan::alignment), target(std::move(target)) {
  growing_states = std::move(states);
  lowering::lower(graph, *this);
  bands_.join(program, functions, this->target);
}

bool Module::has_routine(const Node& node, const Constants& constants) const {
  return cpu::has_routine(node, constants);
}

bool Module::packs_weights(const Node& node, const Constants& constants) const {
  return lowering::packed_weights(node, constants).has_value();
}

bool Module::reads_in_place(const Node& node, Value operand, const Constants& constants) const {
  return cpu::reads_in_place(node, operand, constants);
}

void Module::launch_chain(const std::vector<const Node*>& chain, const lowering::Location& to,
                          lowering::Launcher& launcher) {
  const Node& head = *chain.front();
  const RoutineCall routine_call = plan_call(head, target, launcher);

  lowering::Draft draft = launcher.start_draft(chain.back()->results[0]);
  plan::Launch& launch = draft.launch;
  for (std::size_t i = 0; i < routine_call.operands.size(); ++i)
    draft.add_array({head.operands[i].dtype()}, routine_call.operands[i].base);
  for (const Value operand : head.operands)
    launch.bytes_moved += launcher.constants().under_views(operand).type().bytes();
  draft.lowering.write_epilogue(chain, routine_call.index, draft.add_result(to));
  kernel::Kernel epilogue = std::move(draft.builder).finish();
  kernel::vectorize_epilogue(epilogue, routine_call.column, target.isa.lanes);
  kernel::join_gates(epilogue);

  launch.operations = routine_call.operations;
  launch.tiles = routine_call.batches * routine_call.routine.tiles;
  provide_scratch(routine_call.routine.scratch_bytes, launch);
  const Origin origin = draft.origin();
  if (target.chooser) target.chooser->end_step(launches_);
  call(add_routine(routine_call, epilogue, origin, functions), launch);
  bands_.offer(chain, routine_call.routine, to, launch, launcher);
  program.steps.push_back({std::move(launch), origin});
}

void Module::schedule(std::string_view kind, kernel::Kernel kernel, plan::Launch& launch,
                      const Origin& origin) {
  kernel::split_long_sums(kernel);
  kernel::vectorize(kernel, target.isa.lanes);
  kernel::join_gates(kernel);
  const kernel::Tiling tiling = kernel::tile(kernel, granularity);
  launch.tiles = tiling.count;
  call(add_loops(kind, kernel, tiling, origin, functions), launch);
}

void Module::call(Instance instance, plan::Launch& launch) {
  launch.function = instance.function;
  launch.sizes = std::move(instance.sizes);
  ++launches_;
}

void Module::provide_scratch(const Dim& bytes, plan::Launch& launch) {
  launch.scratch_bytes = bytes;
  if (program.is_known_at_entry(bytes)) return;
  launch.scratch_bytes = ceil_div(bytes, plan::alignment) * plan::alignment;
  launch.scratch = allocate({DType::u8, {program.threads, launch.scratch_bytes}}).start.buffer;
}

}  // namespace hardtack::cpu
