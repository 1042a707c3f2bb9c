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

class Compilation : public PlannedModel {
 public:
  Compilation(const Model& model, const Target& target, const StageObserver& observe)
      : model_(model),
        needs_(needs_of(target.gpu)),
        graph_(optimize_for_gpu(model.graph, observe)),
        module_(graph_, lowering::find_growing_states(graph_, model.states), target.gpu),
        workspace_(plan::plan_workspace(module_.program)) {
    if (!observe) return;
    observe("optimized", [&] { return to_string(graph_); });
    observe("kernels", [&] { return module_.functions.print(); });
    observe("program", [&] { return print_program(planned_); });
  }

  Report report() const override { return report_of(lowering::Ways(&planned_, 1)); }
  Footprint footprint() const override { return footprint_of(planned_); }
  Dataflow dataflow() const override { return lowering::trace(module_, module_.functions); }

  void write_weights(const std::function<void(std::span<const std::byte>)>& write) const override {
    module_.weights.write(write);
  }

  std::string header(const std::string& name) const override {
    return print_header(interface(name));
  }

  std::string source(const std::string& name, const std::string& weights_sha256) const override {
    return print_source(planned_, interface(name), weights_sha256);
  }

 private:
  Interface interface(const std::string& name) const {
    Interface result = interface_of(lowering::Ways(&planned_, 1), model_, name, needs_);
    result.on_gpu = true;
    return result;
  }

  const Model& model_;
  const std::string needs_;
  const Graph graph_;
  const Module module_;
  const plan::Workspace workspace_;
  const lowering::Planned planned_{graph_, module_, module_.functions, workspace_};
};

}  // namespace

std::unique_ptr<PlannedModel> compile(const Model& model, const Target& target,
                                      const StageObserver& observe) {
  return std::make_unique<Compilation>(model, target, observe);
}

}  // namespace hardtack::cuda
