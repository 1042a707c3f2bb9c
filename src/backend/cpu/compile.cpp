#include "backend/cpu/compile.h"

#include "backend/cpu/code_size.h"
#include "backend/cpu/keep_weights_small.h"
#include "backend/cpu/overlap_transposed_convolutions.h"
#include "backend/cpu/pad_pools.h"
#include "backend/cpu/print_program.h"
#include "backend/cpu/print_source.h"
#include "backend/cpu/round_shifted_products.h"
#include "backend/cpu/scale_filters.h"
#include "backend/cpu/unfold_convolutions.h"
#include "backend/lowering/trace.h"
#include "ir/print.h"
#include "passes/keep_quantized.h"
#include "passes/optimize.h"

namespace hardtack::cpu {
namespace {

Graph optimize_for_cpu(const Graph& graph, const Target& target, const StageObserver& observe) {
  const auto keeps = [](const Node& node) {
    return keeps_composite(node) || dequantizes_weights(node);
  };
  const OptimizeOptions options{keeps, lowering::observe_passes(observe)};
  Graph result = accepted("keep_quantized", keep_quantized(graph), options);
  if (!target.optimize_size) {
    result = accepted("overlap_transposed_convolutions", overlap_transposed_convolutions(result),
                      options);
  }
  result = optimize(result, options);
  result = accepted("keep_weights_small", keep_weights_small(result, target), options);
  result = accepted("unfold_convolutions", unfold_convolutions(result), options);
  if (!target.optimize_size) {
    result = accepted("scale_filters", scale_filters(result), options);
    result = accepted("pad_pools", pad_pools(result), options);
  }
  return accepted("round_shifted_products", round_shifted_products(result), options);
}

}  // namespace

struct Compilation::State {
  State(const Model& model, const Target& target, const StageObserver& observe)
      : model(model),
        graph(optimize_for_cpu(model.graph, target, observe)),
        sets(lower_for_each_isa(graph, lowering::find_growing_states(graph, model.states), target)),
        plainest(sets.front()) {
    for (const KernelSet& set : sets) ways.push_back(set.planned());
  }

  Interface interface(const std::string& name) const {
    return interface_of(ways, model, name, std::string(plainest.isa().description));
  }

  const Model& model;
  const Graph graph;
  const std::deque<KernelSet> sets;
  const KernelSet& plainest;  ///< It speaks for all in what they share.
  std::vector<lowering::Planned> ways;
};

Compilation::Compilation(const Model& model, const Target& target, const StageObserver& observe)
    : state_(std::make_unique<State>(model, target, observe)) {
  if (!observe) return;
  const State& s = *state_;
  observe("optimized", [&] { return to_string(s.graph); });
  observe("kernels", [&] { return s.plainest.module.functions.print(); });
  observe("program", [&] { return print_program(s.plainest.planned()); });
}

Compilation::~Compilation() = default;

Report Compilation::report() const { return report_of(state_->ways); }

Footprint Compilation::footprint() const {
  Footprint footprint = footprint_of(state_->plainest.planned());
  footprint.code = estimate_code(state_->plainest, state_->model);
  footprint.stack = estimate_stack(state_->plainest, state_->model);
  return footprint;
}

Dataflow Compilation::dataflow() const {
  return lowering::trace(state_->plainest.module, state_->plainest.module.functions);
}

void Compilation::write_weights(
    const std::function<void(std::span<const std::byte>)>& write) const {
  state_->plainest.module.weights.write(write);
}

std::string Compilation::header(const std::string& name) const {
  return print_header(state_->interface(name));
}

std::string Compilation::source(const std::string& name, const std::string& weights_sha256) const {
  return print_source(state_->sets, state_->interface(name), weights_sha256);
}

}  // namespace hardtack::cpu
