#include "run/reference.h"

#include <algorithm>

#include "driver/back_end.h"
#include "eval/evaluate.h"
#include "run/stream.h"
#include "support/overloaded.h"
#include "support/progress.h"

namespace hardtack {
namespace {

bool is_approximated(ScalarOp function) {
  using enum ScalarOp;
  constexpr ScalarOp approximated[] = {pow, exp,  expm1, log, log1p,  sin,
                                       cos, atan, tanh,  erf, sigmoid};
  return std::ranges::count(approximated, function) > 0;
}

bool depends_on_order(ScalarOp combine) {
  return combine == ScalarOp::add || combine == ScalarOp::mul;
}

bool is_exact_in_floats(const Op& op) {
  return std::visit(
      Overloaded{[](const op::Elementwise& each) { return !is_approximated(each.function); },
                 [](const op::Reduce& reduce) { return !depends_on_order(reduce.combine); },
                 [](const op::PrefixScan& scan) { return !depends_on_order(scan.combine); },
                 [](const op::WindowReduce& reduce) { return !depends_on_order(reduce.combine); },
                 [](const op::MatMul&) { return false; }, [](const op::Conv&) { return false; },
                 [](const auto&) { return true; }},
      op);
}

}  // namespace

Model model_as_computed(const ModelSource& source, const Target& target) {
  Model model = load_model(source, target);
  const BackEnd& back_end = back_end_of(target);
  const Precision precision = precision_of(source, target);
  if (precision != Precision::f32 && back_end.reduce != nullptr && !back_end.reduces_on_load)
    model.graph = back_end.reduce(model, precision);
  return model;
}

NamedTensors evaluate_model(const Model& model, const NamedTensors& inputs, std::uint64_t seed) {
  const Progress progress("Running the reference evaluator");
  if (!model.states.empty()) return evaluate_stream(model, inputs, seed);
  const std::vector<Tensor> results = evaluate(model.graph, without_names(inputs), seed);
  NamedTensors outputs;
  for (std::size_t i = 0; i < results.size(); ++i) {
    outputs.push_back({model.outputs[i].name, results[i], model.outputs[i].kind});
  }
  return outputs;
}

bool has_exact_results(const Graph& graph) {
  return std::ranges::all_of(graph.nodes(), [](const auto& node) {
    const bool gives_floats = std::ranges::any_of(
        node->results, [](const TensorType& type) { return is_float(type.dtype); });
    return (!gives_floats || is_exact_in_floats(node->op)) &&
           std::ranges::all_of(bodies_of(node->op),
                               [](const Graph* body) { return has_exact_results(*body); });
  });
}

}  // namespace hardtack
