#include "backend/cuda/compile.h"

#include <fmt/format.h>

#include "backend/cuda/module.h"
#include "backend/cuda/multiply_bytes.h"
#include "backend/cuda/multiply_halves.h"
#include "backend/cuda/print_program.h"
#include "backend/cuda/print_source.h"
#include "backend/cuda/routine_calls.h"
#include "backend/lowering/trace.h"
#include "ir/print.h"
#include "passes/join_projections.h"
#include "passes/optimize.h"

namespace hardtack::cuda {
namespace {

Graph optimize_for_gpu(const Graph& graph, const StageObserver& observe) {
  const OptimizeOptions options{keeps_composite, lowering::observe_passes(observe)};
  Graph result = optimize(graph, options);
  result = accepted("join_projections", join_projections(result), options);
  result = accepted("multiply_halves", multiply_halves(result), options);
  return accepted("multiply_bytes", multiply_bytes(result), options);
}

std::string needs_of(const Gpu& gpu) {
  const int oldest = gpu.capabilities.front();
  return fmt::format("an NVIDIA GPU of compute capability {}.{} or later", oldest / 10,
                     oldest % 10);
}

}  // namespace

struct Compilation::State {
  State(const Model& model, const Target& target, const StageObserver& observe)
      : model(model),
        needs(needs_of(target.gpu)),
        graph(optimize_for_gpu(model.graph, observe)),
        module(graph, lowering::find_growing_states(graph, model.states), target.gpu),
        workspace(plan::plan_workspace(module.program)) {}

  Interface interface(const std::string& name) const {
    Interface result = interface_of(lowering::Ways(&planned, 1), model, name, needs);
    result.on_gpu = true;
    return result;
  }

  const Model& model;
  const std::string needs;
  const Graph graph;
  const Module module;
  const plan::Workspace workspace;
  const lowering::Planned planned{graph, module, module.functions, workspace};
};

Compilation::Compilation(const Model& model, const Target& target, const StageObserver& observe)
    : state_(std::make_unique<State>(model, target, observe)) {
  if (!observe) return;
  const State& s = *state_;
  observe("optimized", [&] { return to_string(s.graph); });
  observe("kernels", [&] { return s.module.functions.print(); });
  observe("program", [&] { return print_program(s.planned); });
}

Compilation::~Compilation() = default;

Report Compilation::report() const { return report_of(lowering::Ways(&state_->planned, 1)); }

Footprint Compilation::footprint() const { return footprint_of(state_->planned); }

Dataflow Compilation::dataflow() const {
  return lowering::trace(state_->module, state_->module.functions);
}

void Compilation::write_weights(
    const std::function<void(std::span<const std::byte>)>& write) const {
  state_->module.weights.write(write);
}

std::string Compilation::header(const std::string& name) const {
  return print_header(state_->interface(name));
}

std::string Compilation::source(const std::string& name, const std::string& weights_sha256) const {
  return print_source(state_->planned, state_->interface(name), weights_sha256);
}

}  // namespace hardtack::cuda
