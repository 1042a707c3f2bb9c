#include "run/bench.h"

#include "run/data/input_files.h"
#include "run/seeded_inputs.h"
#include "run/signature.h"

namespace hardtack {
namespace {

Extents typical_extents(const ManifestPort& port) {
  Extents extents;
  for (const ManifestAxis& axis : port.axes) extents.push_back(axis.extent.value_or(axis.typical));
  return extents;
}

/// A BUILT has no graph to show which integers are valid, so they stay modest.
NamedTensors typical_inputs(const ManifestModel& model, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  NamedTensors inputs;
  for (const ManifestPort& port : model.inputs) {
    if (is_packed(port.kind)) {
      throw UserError("the {} \"{}\" has no typical contents", name_of(port.kind), port.name)
          .with_hint("give real data with -i");
    }
    inputs.push_back(
        {port.name, seeded_tensor(port.dtype, typical_extents(port), Variety::modest, random)});
  }
  return inputs;
}

std::optional<double> share_of(double limit, std::int64_t amount, double seconds) {
  if (limit <= 0 || seconds <= 0) return std::nullopt;
  return static_cast<double>(amount) / seconds / limit;
}

}  // namespace

std::int64_t Benchmark::operations() const {
  std::int64_t total = 0;
  for (const ManifestStep& step : built.model.steps) total += step.operations;
  return total;
}

std::optional<double> Benchmark::share_of_peak(std::int64_t operations, double seconds) const {
  return at_typical_sizes ? share_of(timing.peak, operations, seconds) : std::nullopt;
}

std::optional<double> Benchmark::share_of_bandwidth(std::int64_t bytes, double seconds) const {
  return at_typical_sizes ? share_of(timing.bandwidth, bytes, seconds) : std::nullopt;
}

Benchmark bench(const Built& built, const Place& place, std::span<const std::string> inputs,
                const RunOptions& run, const TimingOptions& timing) {
  if (timing.layers && !built.model.options.cuda_arch.empty()) {
    throw UserError("--layers cannot time the steps on a GPU")
        .with_hint("leave it out, or run the executable under Nsight Systems: nsys profile");
  }
  Benchmark result{
      .built = built, .location = place.location, .threads = run.threads, .layers = timing.layers};
  result.inputs = inputs.empty() ? typical_inputs(built.model, run.seed)
                                 : read_inputs(inputs, inputs_of(built.model));
  result.at_typical_sizes = result.inputs.size() == built.model.inputs.size();
  for (std::size_t i = 0; i < result.inputs.size(); ++i) {
    if (result.inputs[i].tensor.extents() != typical_extents(built.model.inputs[i])) {
      result.at_typical_sizes = false;
    }
  }
  const std::unique_ptr<Runner> runner = place.open(built);
  try {
    result.timing = runner->time(result.inputs, run, timing);
    result.cost = runner->chain_cost();
  } catch (const UserError& error) {
    if (!inputs.empty()) throw;
    throw UserError("the model refuses seeded inputs at the typical sizes: {}", error.what())
        .with_hint("give real data with -i, or other sizes with --dim or --shape");
  }
  return result;
}

}  // namespace hardtack
