#include "backend/solana/compile.h"

#include "backend/lowering/planned.h"
#include "backend/lowering/trace.h"
#include "backend/solana/fit_products.h"
#include "backend/solana/print_source.h"
#include "ir/print.h"

namespace hardtack::solana {

struct Compilation::State {
  State(const Model& model, const Options& options, const StageObserver& observe)
      : graph(fit_products(graph_on_chain(model, options.precision, observe), options)),
        module(graph, options.economy),
        table(make_step_table(graph, module, options)) {}

  const Graph graph;
  const Module module;
  const StepTable table;
};

Compilation::Compilation(const Model& model, const Options& options, const StageObserver& observe)
    : state_(std::make_unique<State>(model, options, observe)) {
  if (!observe) return;
  const State& s = *state_;
  observe("optimized", [&] { return to_string(s.graph); });
  observe("kernels", [&] { return print_kernels(s.module); });
  observe("program", [&] { return print_steps(s.module, s.table); });
}

Compilation::~Compilation() = default;

Report Compilation::report() const {
  const Module& module = state_->module;
  Report report{.steps = lowering::report_launches(module.program, module.functions),
                .kernels = std::ssize(module.functions.all()),
                .weights_bytes = module.weights.bytes(),
                .workspace_bytes = layout().workspace_bytes,
                .most_workspace_bytes = layout().workspace_bytes,
                .live_bytes = state_->table.live_bytes};
  for (const Value output : state_->graph.outputs()) report.output_types.push_back(output.type());
  return report;
}

Dataflow Compilation::dataflow() const {
  return lowering::trace(state_->module, state_->module.functions);
}

const Layout& Compilation::layout() const { return state_->table.layout; }

const std::vector<Step>& Compilation::steps() const { return state_->table.steps; }

void Compilation::write_weights(
    const std::function<void(std::span<const std::byte>)>& write) const {
  state_->module.weights.write(write);
}

std::string Compilation::source(const std::string& name) const {
  return print_source(name, state_->module, state_->table);
}

}  // namespace hardtack::solana
