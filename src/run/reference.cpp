#include "run/reference.h"

#include "eval/evaluate.h"
#include "run/stream.h"
#include "support/progress.h"

namespace hardtack {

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

}  // namespace hardtack
