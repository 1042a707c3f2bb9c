#include "run/calibrate/observe.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "passes/quantize/ranges.h"
#include "passes/splice.h"
#include "run/calibrate/host_probe.h"
#include "run/seeded_inputs.h"
#include "run/statistics.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::size_t most_trials = 16;
constexpr std::uint64_t seeded_trials = 8;

/// A sample is wild if most of its activations reach this many times as far as is usual.
constexpr float wild_ratio = 8;

/// One pass over the samples.
struct Survey {
  std::vector<ActivationSummary> summaries;
  std::vector<std::vector<float>> peaks;  ///< Of each activation, in each sample.
  Observation observation;
};

Survey survey(const HostProbe& probe, std::span<const Sample> samples, std::size_t activations) {
  Survey result{std::vector<ActivationSummary>(activations),
                std::vector<std::vector<float>>(activations)};
  const std::size_t trials = std::min(samples.size(), most_trials);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const bool is_trial = i * trials % samples.size() < trials;  // They are spread evenly.
    if (activations == 0 && !is_trial) continue;
    NamedTensors outputs = probe.run(samples[i]);
    const std::size_t own = outputs.size() - activations;
    for (std::size_t k = 0; k < activations; ++k) {
      result.peaks[k].push_back(result.summaries[k].add(outputs[own + k].tensor));
      if (std::isfinite(result.peaks[k].back())) continue;
      throw UserError("the sample {} leads to NaN or infinity inside the model",
                      printable(samples[i].title))
          .with_hint("take it out of the samples");
    }
    if (!is_trial) continue;
    outputs.resize(own);
    result.observation.trials.push_back(samples[i]);
    result.observation.outputs.push_back(std::move(outputs));
  }
  return result;
}

/// One corrupt file would otherwise stretch every range, and leave the real data a step or two.
std::vector<Sample> without_wild(std::span<const Sample> samples,
                                 const std::vector<std::vector<float>>& peaks) {
  std::vector<std::size_t> excesses(samples.size());
  for (const std::vector<float>& of_activation : peaks) {
    std::vector<float> sorted = of_activation;
    std::ranges::sort(sorted);
    const float usual = sorted[(sorted.size() - 1) * 9 / 10];
    for (std::size_t i = 0; i < samples.size(); ++i)
      excesses[i] += usual > 0 && of_activation[i] > wild_ratio * usual ? 1 : 0;
  }
  constexpr std::size_t enough_to_tell = 5;
  std::vector<Sample> tame;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples.size() < enough_to_tell || 2 * excesses[i] <= peaks.size()) {
      tame.push_back(samples[i]);
      continue;
    }
    note(fmt::format("warning: the sample {} is left out: its values are over {} times the others'",
                     printable(samples[i].title), wild_ratio));
  }
  return tame;
}

HostProbe float_probe(const ModelSource& source, const LayeredGraph& layered, const Values& exposed,
                      const std::string& cc) {
  return {source, splice(layered.graph(), {.more_outputs = exposed}),
          fmt::format("{} activations", exposed.size()), cc};
}

bool is_finite(const NamedTensor& output) {
  return !is_float(output.tensor.dtype()) ||
         statistics_of(output.tensor).finite == output.tensor.size();
}

}  // namespace

Observation observe_samples(const ModelSource& source, const LayeredGraph& layered,
                            const std::string& cc) {
  const std::vector<Sample> samples = read_samples(source);
  const Values exposed = source.precision == Precision::int8 ? layered.activations() : Values{};
  const HostProbe probe = float_probe(source, layered, exposed, cc);
  Survey seen = survey(probe, samples, exposed.size());
  if (const auto tame = without_wild(samples, seen.peaks); tame.size() < samples.size())
    seen = survey(probe, tame, exposed.size());

  const Progress progress("Choosing ranges");
  for (std::size_t i = 0; i < exposed.size(); ++i) {
    std::vector<const Layer*> users;
    for (const Layer& layer : layered.layers()) {
      if (layer.activation == i) users.push_back(&layer);
    }
    seen.observation.plans.push_back(plan_activation(seen.summaries[i], users));
  }
  return seen.observation;
}

Observation observe_seeded(const ModelSource& source, const Model& model,
                           const LayeredGraph& layered, const std::string& cc) {
  const HostProbe probe = float_probe(source, layered, {}, cc);
  const InputShapes shapes = typical_shapes(model);
  for (const Variety variety : {Variety::wide, Variety::modest, Variety::plain}) {
    std::vector<Sample> samples;
    for (std::uint64_t seed = 0; seed < seeded_trials; ++seed)
      samples.push_back({"seeded inputs", seeded_inputs(model, shapes, variety, seed)});
    try {
      Observation observation = survey(probe, samples, 0).observation;
      if (std::ranges::all_of(observation.outputs[0], is_finite)) return observation;
    } catch (const UserError&) {
      continue;
    }
  }
  return {};
}

}  // namespace hardtack
