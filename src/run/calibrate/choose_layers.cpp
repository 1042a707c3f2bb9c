#include "run/calibrate/choose_layers.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "run/calibrate/distance.h"
#include "run/calibrate/host_probe.h"
#include "support/progress.h"

namespace hardtack {
namespace {

/// About how many runs are spent on trying each layer alone.
constexpr std::size_t runs_for_ranking = 128;

/// The model with any of its layers narrow, and the others in the next precision up.
class Switchboard {
 public:
  Switchboard(HostProbe probe, const Observation& observation, std::size_t layers)
      : probe_(std::move(probe)), observation_(observation), layers_(std::int64_t(layers)) {}

  std::vector<NamedTensors> run(std::span<const WidenedLayer> narrow, std::size_t trials) const {
    Tensor switches(DType::boolean, {layers_});
    for (const WidenedLayer& each : narrow) switches.mutable_bytes()[each.layer] = std::byte{1};
    std::vector<NamedTensors> outputs;
    for (const Sample& sample : std::span(observation_.trials).first(trials))
      outputs.push_back(probe_.run(sample, &switches));
    return outputs;
  }

  std::vector<OutputError> errors_with(std::span<const WidenedLayer> narrow) const {
    return measure_errors(run(narrow, observation_.trials.size()), observation_.outputs);
  }

 private:
  HostProbe probe_;
  const Observation& observation_;
  std::int64_t layers_;
};

/// Puts first those that err most for what narrowing them saves: work if activations are quantised
/// too, and otherwise bytes.
void rank(std::vector<WidenedLayer>& candidates, const Switchboard& board,
          const LayeredGraph& layered, const Observation& observation) {
  const std::size_t trials =
      std::clamp<std::size_t>(runs_for_ranking / candidates.size(), 1, observation.trials.size());
  const std::vector<NamedTensors> all_wide = board.run({}, trials);
  double all_weights = 0;
  double all_work = 1;
  for (WidenedLayer& each : candidates) {
    each.error = overall_error(measure_errors(board.run({&each, 1}, trials), all_wide));
    all_weights += static_cast<double>(layered.layers()[each.layer].weight_count());
    all_work += layered.layers()[each.layer].multiplications();
  }
  const auto harm = [&](const WidenedLayer& each) {
    const Layer& layer = layered.layers()[each.layer];
    const double bytes = static_cast<double>(layer.weight_count()) / all_weights;
    const double work = observation.plans.empty() ? 0 : layer.multiplications() / all_work;
    return each.error * each.error / (bytes + work);
  };
  std::ranges::stable_sort(candidates, std::greater<>(), harm);
}

}  // namespace

LayerChoices choose_layers(const ModelSource& source, const LayeredGraph& layered,
                           std::span<const Precision> precisions, const Observation& observation,
                           double max_error, const std::string& key, const std::string& cc) {
  Progress progress("Quantising the weights");
  Graph graph = quantize_with_switches(layered, precisions, observation.plans);
  const Switchboard board({source, std::move(graph), key, cc}, observation, precisions.size());
  std::vector<WidenedLayer> candidates;
  for (std::size_t i = 0; i < precisions.size(); ++i) {
    if (precisions[i] != Precision::f32) candidates.push_back({i});
  }
  progress.step("Measuring the error");
  std::vector<OutputError> errors = board.errors_with(candidates);
  if (overall_error(errors) <= max_error || candidates.empty()) return {{}, errors};

  progress.step("Looking for the layers that cost most");
  rank(candidates, board, layered, observation);
  std::size_t too_few = 0;
  std::size_t enough = candidates.size();
  while (enough - too_few > 1) {
    const std::size_t count = (too_few + enough) / 2;
    std::vector<OutputError> found = board.errors_with(std::span(candidates).subspan(count));
    if (overall_error(found) > max_error) {
      too_few = count;
    } else {
      enough = count;
      errors = std::move(found);
    }
  }
  if (enough == candidates.size()) errors = board.errors_with({});
  candidates.resize(enough);
  return {candidates, errors};
}

}  // namespace hardtack
