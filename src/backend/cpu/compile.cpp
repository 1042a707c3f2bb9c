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

class Compilation : public PlannedModel {
 public:
  Compilation(const Model& model, const Target& target, const StageObserver& observe)
      : model_(model),
        graph_(optimize_for_cpu(model.graph, target, observe)),
        sets_(lower_for_each_isa(graph_, lowering::find_growing_states(graph_, model.states),
                                 target)),
        plainest_(sets_.front()) {
    for (const KernelSet& set : sets_) ways_.push_back(set.planned());
    if (!observe) return;
    observe("optimized", [&] { return to_string(graph_); });
    observe("kernels", [&] { return plainest_.module.functions.print(); });
    observe("program", [&] { return print_program(plainest_.planned()); });
  }

  Report report() const override { return report_of(ways_); }

  Footprint footprint() const override {
    Footprint footprint = footprint_of(plainest_.planned());
    footprint.code = estimate_code(plainest_, model_);
    footprint.stack = estimate_stack(plainest_, model_);
    return footprint;
  }

  Dataflow dataflow() const override {
    return lowering::trace(plainest_.module, plainest_.module.functions);
  }

  void write_weights(const std::function<void(std::span<const std::byte>)>& write) const override {
    plainest_.module.weights.write(write);
  }

  std::string header(const std::string& name) const override {
    return print_header(interface(name));
  }

  std::string source(const std::string& name, const std::string& weights_sha256) const override {
    return print_source(sets_, interface(name), weights_sha256);
  }

 private:
  Interface interface(const std::string& name) const {
    return interface_of(ways_, model_, name, std::string(plainest_.isa().description));
  }

  const Model& model_;
  const Graph graph_;
  const std::deque<KernelSet> sets_;
  const KernelSet& plainest_;  ///< It speaks for all in what they share.
  std::vector<lowering::Planned> ways_;
};

}  // namespace

std::unique_ptr<PlannedModel> compile(const Model& model, const Target& target,
                                      const StageObserver& observe) {
  return std::make_unique<Compilation>(model, target, observe);
}

}  // namespace hardtack::cpu
