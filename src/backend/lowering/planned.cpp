#include "backend/lowering/planned.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>
#include <utility>

#include "ir/print.h"
#include "ops/shapes.h"
#include "support/saturating.h"

namespace hardtack::lowering {
namespace {

using SizeOf = std::function<std::int64_t(const Dim&)>;

plan::WorkspaceSize largest_workspace(Ways ways, const SizeOf& size_of) {
  std::vector<plan::WorkspaceSize> sizes;
  sizes.reserve(ways.size());
  for (const Planned& way : ways)
    sizes.push_back(plan::measure(way.module.program, way.workspace, size_of));
  return std::ranges::max(sizes, {}, &plan::WorkspaceSize::total);
}

/// A bound that holds only because sizes are 32-bit numbers is of no use to anyone.
std::optional<std::int64_t> workspace_bound(Ways ways) {
  constexpr std::int64_t unbounded = std::numeric_limits<std::int32_t>::max();
  bool bounded = true;
  const plan::WorkspaceSize size = largest_workspace(ways, [&](const Dim& bytes) {
    for (const Dim& symbol : bytes.symbols()) bounded = bounded && symbol.range().max < unbounded;
    return bytes.range().max;
  });
  return bounded && size.total() < (std::int64_t{1} << 48) ? std::optional(size.total())
                                                           : std::nullopt;
}

void bound_parts_of_workspace(Ways ways, Report& report) {
  for (const Planned& way : ways) {
    const plan::WorkspaceSize most = plan::measure(
        way.module.program, way.workspace, [](const Dim& bytes) { return bytes.range().max; });
    report.most_thread_bytes = std::max(report.most_thread_bytes, most.scratch + most.threads_heap);
    report.most_heap_bytes = std::max(report.most_heap_bytes, most.heap);
  }
}

RunMemory measure_run(const Planned& planned, const SizeOf& size_of) {
  const plan::Program& program = planned.module.program;
  RunMemory memory{.workspace = plan::measure(program, planned.workspace, size_of).total()};
  for (const plan::Buffer& buffer : program.buffers) {
    if (buffer.space == plan::Buffer::Space::input)
      memory.inputs = saturating_add(memory.inputs, size_of(buffer.bytes));
    if (buffer.space == plan::Buffer::Space::output)
      memory.outputs = saturating_add(memory.outputs, size_of(buffer.bytes));
  }
  return memory;
}

}  // namespace

std::vector<StepReport> report_launches(const plan::Program& program, const Functions& functions) {
  std::vector<StepReport> reports;
  for (const plan::Step& step : program.steps) {
    const auto* launch = step.as<plan::Launch>();
    if (launch == nullptr) continue;
    const Function& function = functions.all()[launch->function];
    reports.push_back({function.name, function.kind, step.origin, launch->result,
                       launch->operations, launch->bytes_moved});
  }
  return reports;
}

Report report_of(Ways ways) {
  const auto& [graph, module, functions, workspace] = ways.front();
  const plan::WorkspaceSize size = largest_workspace(ways, &Dim::typical);
  const auto is_launched = [](const Function& function) { return function.launches > 0; };
  Report report{.steps = report_launches(module.program, functions),
                .kernels = std::ranges::count_if(functions.all(), is_launched),
                .weights_bytes = module.weights.bytes(),
                .workspace_bytes = size.total(),
                .most_workspace_bytes = workspace_bound(ways),
                .scratch_bytes = size.scratch,
                .live_bytes = workspace.live_bytes};
  if (report.most_workspace_bytes) bound_parts_of_workspace(ways, report);
  for (const Value output : graph.outputs()) report.output_types.push_back(output.type());
  return report;
}

Interface interface_of(Ways ways, const Model& model, std::string name, std::string needs) {
  const Planned& first = ways.front();
  const plan::Program& program = first.module.program;
  Interface interface {
    .model = model, .name = std::move(name), .cpu = std::move(needs),
    .workspace_bytes = workspace_bound(ways), .weights_bytes = first.module.weights.bytes(),
    .steps = std::ssize(report_launches(program, first.functions))
  };
  for (const Value output : first.graph.outputs()) {
    interface.output_types.push_back(output.type());
    interface.data_dependent.push_back(!program.is_known_at_entry(output.shape()));
  }
  for (const GrowingState& state : first.module.growing_states)
    interface.growing_axes[state.output] = state.axis;
  return interface;
}

Footprint footprint_of(const Planned& planned) {
  const auto least = [](const Dim& bytes) { return std::max<std::int64_t>(bytes.range().min, 0); };
  bool is_bounded = true;
  const RunMemory most = measure_run(planned, [&](const Dim& bytes) {
    for (const Dim& symbol : bytes.symbols())
      is_bounded = is_bounded && symbol.range().max < max_axis_size;
    return bytes.range().max;
  });
  return {.weights = planned.module.weights.bytes(),
          .least = measure_run(planned, least),
          .typical = measure_run(planned, &Dim::typical),
          .most = is_bounded ? std::optional(most) : std::nullopt};
}

std::string print_entry_macros(const plan::Program& program, const Interface& interface) {
  return fmt::format(
      "#define HT_INPUT_COUNT {}\n#define HT_OUTPUT_COUNT {}\n#define HT_DIM_COUNT {}\n\n{}",
      interface.model.inputs.size(), interface.model.outputs.size(), program.dims.size(),
      interface.growing_axes.empty() ? "" : "#define HT_STATE_GROWS\n\n");
}

std::function<void(std::string_view, const Graph&)> observe_passes(const StageObserver& observe) {
  if (!observe) return {};
  return [observe](std::string_view pass, const Graph& result) {
    observe(pass, [&] { return to_string(result); });
  };
}

}  // namespace hardtack::lowering
