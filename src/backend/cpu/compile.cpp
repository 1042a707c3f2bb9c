#include "backend/cpu/compile.h"

#include <algorithm>

#include "backend/cpu/footprint.h"
#include "backend/cpu/keep_weights_small.h"
#include "backend/cpu/overlap_transposed_convolutions.h"
#include "backend/cpu/pad_pools.h"
#include "backend/cpu/print_program.h"
#include "backend/cpu/print_source.h"
#include "backend/cpu/scale_filters.h"
#include "backend/cpu/unfold_convolutions.h"
#include "ir/check.h"
#include "ir/print.h"
#include "passes/keep_quantized.h"
#include "passes/optimize.h"

namespace hardtack::cpu {
namespace {

Graph optimize_for_cpu(const Graph& graph, const Target& target, const StageObserver& observe) {
  OptimizeOptions options{.keeps_composite = [](const Node& node) {
    return keeps_composite(node) || dequantizes_weights(node);
  }};
  if (observe) {
    options.observe = [&](std::string_view pass, const Graph& result) {
      observe(pass, [&] { return to_string(result); });
    };
  }
  Graph result = keep_quantized(graph);
  if (!target.optimize_size) result = overlap_transposed_convolutions(result);
  result = unfold_convolutions(keep_weights_small(optimize(result, options), target));
  if (!target.optimize_size) result = pad_pools(scale_filters(result));
  check(result);
  return result;
}

template <typename SizeOf>
plan::WorkspaceSize largest_workspace(const std::deque<KernelSet>& sets, const SizeOf& size_of) {
  std::vector<plan::WorkspaceSize> sizes;
  sizes.reserve(sets.size());
  for (const KernelSet& set : sets)
    sizes.push_back(plan::measure(set.module.program, set.workspace, size_of));
  return std::ranges::max(sizes, {}, &plan::WorkspaceSize::total);
}

/// A bound that holds only because sizes are 32-bit numbers is of no use to anyone.
std::optional<std::int64_t> workspace_bound(const std::deque<KernelSet>& sets) {
  constexpr std::int64_t unbounded = std::numeric_limits<std::int32_t>::max();
  bool bounded = true;
  const plan::WorkspaceSize size = largest_workspace(sets, [&](const Dim& bytes) {
    for (const Dim& symbol : bytes.symbols()) bounded = bounded && symbol.range().max < unbounded;
    return bytes.range().max;
  });
  return bounded && size.total() < (std::int64_t{1} << 48) ? std::optional(size.total())
                                                           : std::nullopt;
}

}  // namespace

struct Compilation::State {
  State(const Model& model, const Target& target, const StageObserver& observe)
      : model(model),
        graph(optimize_for_cpu(model.graph, target, observe)),
        sets(lower_for_each_isa(graph, lowering::find_growing_states(graph, model.states), target)),
        plainest(sets.front()) {}

  Interface interface(const std::string& name) const {
    const Module& module = plainest.module;
    const plan::Program& program = module.program;
    Interface result{
        .model = model,
        .name = name,
        .cpu = std::string(module.target.isa.description),
        .workspace_bytes = workspace_bound(sets),
        .weights_bytes = module.weights.bytes(),
        .steps = std::count_if(program.steps.begin(), program.steps.end(),
                               [](const plan::Step& step) { return step.as<plan::Launch>(); })};
    for (const Value output : graph.outputs()) {
      result.output_types.push_back(output.type());
      result.data_dependent.push_back(!program.is_known_at_entry(output.shape()));
    }
    for (const lowering::GrowingState& state : module.growing_states)
      result.growing_axes[state.output] = state.axis;
    return result;
  }

  const Model& model;
  const Graph graph;
  const std::deque<KernelSet> sets;
  const KernelSet& plainest;  ///< It speaks for all in what they share.
};

Compilation::Compilation(const Model& model, const Target& target, const StageObserver& observe)
    : state_(std::make_unique<State>(model, target, observe)) {
  if (!observe) return;
  const State& s = *state_;
  observe("optimized", [&] { return to_string(s.graph); });
  observe("kernels", [&] { return print_kernels(s.plainest.module.functions); });
  observe("program", [&] {
    return print_program(s.plainest.module, s.plainest.workspace, s.graph.outputs());
  });
}

Compilation::~Compilation() = default;

Report Compilation::report() const {
  const Module& module = state_->plainest.module;
  const plan::WorkspaceSize size =
      largest_workspace(state_->sets, [](const Dim& bytes) { return bytes.typical(); });
  Report report{.kernels = std::ssize(module.functions.all()),
                .weights_bytes = module.weights.bytes(),
                .workspace_bytes = size.total(),
                .most_workspace_bytes = workspace_bound(state_->sets),
                .scratch_bytes = size.scratch,
                .live_bytes = state_->plainest.workspace.live_bytes};
  for (const plan::Step& step : module.program.steps) {
    const auto* launch = step.as<plan::Launch>();
    if (launch == nullptr) continue;
    const Function& function = module.functions.all()[launch->function];
    report.steps.push_back({function.name, function.kind, step.origin, launch->result,
                            launch->operations, launch->bytes_moved});
  }
  for (const Value output : state_->graph.outputs()) report.output_types.push_back(output.type());
  return report;
}

Footprint Compilation::footprint() const {
  return measure_footprint(state_->plainest, state_->model);
}

void Compilation::write_weights(
    const std::function<void(std::span<const std::byte>)>& write) const {
  state_->plainest.module.weights.write(write);
}

std::string Compilation::header(const std::string& name) const {
  return print_header(state_->interface(name));
}

std::string Compilation::source(const std::string& name, const std::string& weights_sha256) const {
  return print_source(state_->sets, state_->graph.outputs(), state_->interface(name),
                      weights_sha256);
}

}  // namespace hardtack::cpu
