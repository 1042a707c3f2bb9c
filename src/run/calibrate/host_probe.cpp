#include "run/calibrate/host_probe.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "driver/build.h"
#include "run/place.h"
#include "run/stream.h"
#include "support/text.h"

namespace hardtack {
namespace {

void name_further_ports(std::vector<Port>& ports, const Values& values, std::string_view role) {
  for (std::size_t i = ports.size(); i < values.size(); ++i) {
    ports.push_back(
        {fmt::format("hardtack_probe_{}_{}", role, i), std::vector<std::string>(values[i].rank())});
  }
}

Built build_for_host(ModelSource source, Graph graph, const std::string& key,
                     const std::string& cc) {
  source.precision.reset();
  source.request = {};
  source.tuning.clear();
  const auto change = [&](Model model) { return with_graph(std::move(model), std::move(graph)); };
  source.probe = std::make_shared<const Probe>(Probe{key, change});
  return build_in_cache(source, {.target = host_target(), .cc = cc});
}

/// How many steps of a stream the sample holds, if it holds them along an axis of their own.
std::optional<std::int64_t> stacked_steps(const ManifestModel& model, const Sample& sample) {
  for (const NamedTensor& data : sample.inputs) {
    const auto port = std::ranges::find(model.inputs, data.name, &ManifestPort::name);
    if (port != model.inputs.end() && data.tensor.rank() > std::ssize(port->axes))
      return data.tensor.extents()[0];
  }
  return std::nullopt;
}

}  // namespace

Model with_graph(Model model, Graph graph) {
  model.graph = std::move(graph);
  name_further_ports(model.inputs, model.graph.inputs(), "input");
  name_further_ports(model.outputs, model.graph.outputs(), "output");
  return model;
}

HostProbe::HostProbe(const ModelSource& source, Graph graph, const std::string& key,
                     const std::string& cc)
    : built_(build_for_host(source, std::move(graph), key, cc)),
      runner_(local_places(host_target()).front().open(built_)) {}

NamedTensors HostProbe::run(const Sample& sample, const Tensor* more) const {
  NamedTensors inputs = sample.inputs;
  if (more != nullptr) {
    const std::string& name = built_.model.inputs.back().name;
    const std::optional<std::int64_t> steps = stacked_steps(built_.model, sample);
    inputs.push_back({name, steps ? stack_steps(std::vector(*steps, *more), name) : *more});
  }
  try {
    return runner_->run(inputs, {});
  } catch (UserError& error) {
    error.add_context(printable(sample.title));
    throw;
  }
}

}  // namespace hardtack
