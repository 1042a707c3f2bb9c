#include "backend/lowering/planned.h"
#include "backend/solana/compile.h"
#include "backend/solana/stage_reductions.h"
#include "passes/optimize.h"
#include "passes/to_integers.h"
#include "support/text.h"

namespace hardtack::solana {
namespace {

void refuse_dynamic_inputs(const Model& model) {
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    const Port& port = model.inputs[i];
    if (port.kind != PortKind::tensor) {
      throw UserError("input '{}' is of the kind {}, and a Solana program takes only tensors",
                      printable(port.name), name_of(port.kind));
    }
    const TensorType& type = model.graph.inputs()[i].type();
    if (is_static(type.shape)) continue;
    throw UserError("input '{}' is {}, but a Solana program needs fixed shapes",
                    printable(port.name), type)
        .with_hint("fix its sizes with --dim NAME=SIZE or --shape {}=...", printable(port.name));
  }
}

void refuse_sizes_from_data(const Graph& graph) {
  for (const auto& node : graph.nodes()) {
    if (!symbols_bound_by(node->op).empty()) {
      throw UserError(
          "{}: the size of its result depends on data, but a Solana program needs "
          "fixed shapes",
          printable(to_string(node->origin)))
          .with_hint("cut the model before it with --to, or make its input a constant with --fix");
    }
    for (const Graph* body : bodies_of(node->op)) refuse_sizes_from_data(*body);
  }
}

}  // namespace

Graph graph_on_chain(const Model& model, Precision precision, const StageObserver& observe) {
  refuse_dynamic_inputs(model);
  const bool in_integers = precision != Precision::f32;
  OptimizeOptions options{.observe = lowering::observe_passes(observe)};
  if (in_integers) options.keeps_composite = has_integer_form;
  Graph graph = optimize(model.graph, options);
  refuse_sizes_from_data(graph);
  if (in_integers) graph = accepted("to_integers", to_integers(graph, bits_of(precision)), options);
  return accepted("stage_reductions", stage_reductions(graph), options);
}

}  // namespace hardtack::solana
