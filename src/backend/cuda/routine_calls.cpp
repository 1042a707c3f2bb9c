#include "backend/cuda/routine_calls.h"

#include <span>

#include "backend/cuda/print_routine.h"
#include "backend/cuda/routines/routine.h"
#include "kernel/index_map.h"

namespace hardtack::cuda {
namespace {

/// Whether it sums, in f32, the products of operands that are both f32 or both f16.
bool multiplies_floats(const Node& node) {
  const DType dtype = node.operands[0].dtype();
  return node.results[0].dtype == DType::f32 && node.operands[1].dtype() == dtype &&
         (dtype == DType::f32 || dtype == DType::f16);
}

/// The kernel finds its place in a window by dividing 32-bit numbers by constants.
bool has_plain_filters(const Node& conv) {
  const Shape& weights = conv.operands[1].shape();
  const auto depth = element_count(std::span(weights).subspan(1)).as_constant();
  return weights.size() > 2 && depth && *depth > 0 && *depth < (std::int64_t{1} << 30);
}

std::vector<RoutineCall> plan_calls(const Node& node, const Gpu& gpu,
                                    lowering::Launcher& launcher) {
  if (node.as<op::MatMul>()) return plan_matmul(node, gpu, launcher);
  if (is_fused_attention(node)) return {plan_attention(node, launcher)};
  if (is_depthwise_conv(node, launcher.constants()))
    return {plan_depthwise_conv(node, gpu, launcher)};
  return plan_conv(node, gpu, launcher);
}

}  // namespace

bool keeps_composite(const Node& node) {
  return kernel::is_exact_gelu(node) || is_fused_attention(node);
}

bool has_routine(const Node& node, const Constants&) {
  if (node.as<op::Conv>()) return multiplies_floats(node) && has_plain_filters(node);
  return node.as<op::MatMul>() ? multiplies_floats(node) : is_fused_attention(node);
}

bool packs_weights(const Node& node, const Constants& constants) {
  return lowering::packed_weights(node, constants).has_value();
}

bool reads_in_place(const Node& node, Value operand, const Constants& constants) {
  return lowering::is_strided(node, operand, constants);
}

bool fits_in_epilogue(const Node& node) {
  return node.as<op::Elementwise>() || node.as<op::Cast>() || node.as<op::Bitcast>() ||
         kernel::is_exact_gelu(node);
}

void launch_routine(const std::vector<const Node*>& chain, const lowering::Location& to,
                    const Gpu& gpu, lowering::Launcher& launcher, lowering::Module& module,
                    lowering::Functions& functions) {
  const Node& head = *chain.front();
  for (const RoutineCall& call : plan_calls(head, gpu, launcher)) {
    lowering::Draft draft = launcher.start_draft(chain.back()->results[0]);
    plan::Launch& launch = draft.launch;
    for (const RoutineOperand& operand : call.operands)
      draft.add_array({operand.dtype}, operand.address.base);
    for (const Value operand : head.operands)
      launch.bytes_moved += launcher.constants().under_views(operand).type().bytes();
    draft.lowering.write_epilogue(chain, call.index, draft.add_result(to));

    const Origin origin = draft.origin();
    lowering::Instance instance =
        add_routine(call, std::move(draft.builder).finish(), origin, functions);
    launch.function = instance.function;
    launch.sizes = std::move(instance.sizes);
    launch.tiles = call.batches * call.blocks;
    launch.operations = call.operations;
    module.program.steps.push_back({std::move(launch), origin});
  }
}

}  // namespace hardtack::cuda
