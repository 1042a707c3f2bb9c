#include "run/ties.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "driver/calibration.h"
#include "ir/element.h"
#include "passes/match.h"
#include "passes/splice.h"
#include "run/calibrate/host_probe.h"
#include "run/reference.h"
#include "run/statistics.h"

namespace hardtack {
namespace {

/// result = cast(shifted). For bytes shifted = round(steps) + zero point, and for f16 it is steps.
struct Rounding {
  Value steps;
  Value shifted;
  Value result;
};

std::vector<Rounding> roundings_of(const Graph& graph) {
  const std::vector<bool> is_constant = find_constants(graph);
  std::vector<Rounding> roundings;
  for (const auto& node : graph.nodes()) {
    if (!node->as<op::Cast>()) continue;
    const DType dtype = node->results[0].dtype;
    const Value shifted = node->operands[0];
    if (dtype == DType::f16 && shifted.dtype() == DType::f32 && !is_constant[node->id])
      roundings.push_back({shifted, shifted, node->result()});
    const Value rounded = is_result_of(shifted, ScalarOp::add) ? shifted.operand(0) : shifted;
    if ((dtype == DType::u8 || dtype == DType::i8) && is_result_of(rounded, ScalarOp::round))
      roundings.push_back({rounded.operand(0), shifted, node->result()});
  }
  return roundings;
}

/// A stream has one more axis than its graph.
Tensor flattened(const Tensor& rounded, Value value) {
  if (rounded.rank() == value.rank()) return rounded.reshaped({rounded.size()});
  const std::int64_t steps = rounded.extents()[0];
  return rounded.reshaped({steps, rounded.size() / std::max<std::int64_t>(steps, 1)});
}

/// Takes each rounding's result as a flat input, and also gives what leads up to each.
Graph with_roundings_given(const Graph& graph, const std::vector<Rounding>& roundings,
                           const std::vector<Tensor>& given) {
  Splice changes;
  for (std::size_t i = 0; i < roundings.size(); ++i) {
    changes.more_inputs.push_back({given[i].dtype(), {given[i].extents().back()}});
    changes.more_outputs.insert(changes.more_outputs.end(),
                                {roundings[i].steps, roundings[i].shifted});
  }
  std::size_t next = 0;
  changes.replace = [&](Builder& b, const Node& node, const Values&, const Values& more) -> Value {
    if (next == roundings.size() || roundings[next].result.node != &node) return {};
    return b.reshape(more[next++], node.results[0].shape);
  };
  return splice(graph, changes);
}

/// The compiled model's value before rounding may be off by the default tolerance, like any result.
/// So its integer may be that much more than half a step from the evaluator's value.
std::optional<Comparison> find_wrong_bytes(const Rounding& rounding, const Tensor& given,
                                           const Tensor& steps, const Tensor& shifted,
                                           std::int64_t& ties) {
  const double lowest = given.dtype() == DType::u8 ? 0 : -128;
  const double allowed = 0.5 + default_tolerance * 255;
  Comparison fault{.output = "the bytes for " + to_string(rounding.result.node->origin),
                   .type = {given.dtype(), steps.type().shape}};
  for (std::int64_t i = 0; i < given.size(); ++i) {
    const double unrounded = steps.double_at(i);
    const double fraction = std::isfinite(unrounded) ? unrounded - std::nearbyint(unrounded) : 0;
    const double exact = std::isnan(unrounded) ? 0 : shifted.double_at(i) + fraction;
    const double error = std::abs(given.double_at(i) - std::clamp(exact, lowest, lowest + 255));
    const double own = std::clamp(exact - fraction, lowest, lowest + 255);
    if (error <= allowed) {
      ties += given.double_at(i) != own ? 1 : 0;
      continue;
    }
    ++fault.mismatches;
    if (error <= fault.max_error) continue;
    fault.max_error = error;
    fault.difference =
        fmt::format("at {} it is {}, but the reference is {:.3f} before rounding",
                    to_string(position_of(i, steps.extents())), given.double_at(i), exact);
  }
  fault.relative_error = fault.max_error / 255;
  return fault.agrees() ? std::nullopt : std::optional(fault);
}

double nearest_half(double value) { return widen(convert<Float16>(value)); }

/// A half is right if some value within the default tolerance of the evaluator's rounds to it.
std::optional<Comparison> find_wrong_halves(const Rounding& rounding, const Tensor& given,
                                            const Tensor& unrounded, std::int64_t& ties) {
  // A mask that becomes infinite must not widen the tolerance of the values beside it.
  double largest = 0;
  for (const float exact : unrounded.elements<float>()) {
    if (std::isfinite(nearest_half(exact))) largest = std::max<double>(largest, std::abs(exact));
  }
  const double allowed = default_tolerance * largest;
  Comparison fault{.output = "the f16 values for " + to_string(rounding.result.node->origin),
                   .type = {given.dtype(), unrounded.type().shape}};
  for (std::int64_t i = 0; i < given.size(); ++i) {
    const double half = given.double_at(i);
    const double exact = unrounded.double_at(i);
    if (half == nearest_half(exact) || (std::isnan(half) && std::isnan(exact))) continue;
    if (half >= nearest_half(exact - allowed) && half <= nearest_half(exact + allowed)) {
      ++ties;
      continue;
    }
    ++fault.mismatches;
    const double error =
        std::isnan(half - exact) ? std::numeric_limits<double>::infinity() : std::abs(half - exact);
    if (error <= fault.max_error) continue;
    fault.max_error = error;
    fault.difference = fmt::format("at {} it is {:g}, but the reference is {:g} before rounding",
                                   to_string(position_of(i, unrounded.extents())), half, exact);
  }
  fault.relative_error = fault.max_error / largest;
  return fault.agrees() ? std::nullopt : std::optional(fault);
}

}  // namespace

bool has_roundings(const Graph& graph) { return !roundings_of(graph).empty(); }

ModelSource with_roundings_exposed(ModelSource source) {
  const auto expose = [](Model model) {
    Values results;
    for (const Rounding& rounding : roundings_of(model.graph)) results.push_back(rounding.result);
    Graph graph = splice(model.graph, {.more_outputs = results});
    return with_graph(std::move(model), std::move(graph));
  };
  source.probe = std::make_shared<const Probe>(Probe{"roundings", expose});
  return source;
}

FollowedRun follow_roundings(const Model& model, const NamedTensors& inputs,
                             const NamedTensors& exposed, std::uint64_t seed) {
  const std::vector<Rounding> roundings = roundings_of(model.graph);
  const std::size_t own = model.outputs.size();
  std::vector<Tensor> given;
  for (std::size_t i = 0; i < roundings.size(); ++i)
    given.push_back(flattened(exposed.at(own + i).tensor, roundings[i].result));
  const Model follower =
      with_graph({.inputs = model.inputs, .outputs = model.outputs, .states = model.states},
                 with_roundings_given(model.graph, roundings, given));
  NamedTensors all_inputs = inputs;
  for (std::size_t i = 0; i < given.size(); ++i)
    all_inputs.push_back({follower.inputs[model.inputs.size() + i].name, given[i]});

  FollowedRun run{.outputs = evaluate_model(follower, all_inputs, seed)};
  for (std::size_t i = 0; i < roundings.size() && run.faults.empty(); ++i) {
    const Tensor& steps = run.outputs[own + 2 * i].tensor;
    const Tensor& shifted = run.outputs[own + 2 * i + 1].tensor;
    const std::optional<Comparison> fault =
        given[i].dtype() == DType::f16
            ? find_wrong_halves(roundings[i], given[i], steps, run.ties)
            : find_wrong_bytes(roundings[i], given[i], steps, shifted, run.ties);
    if (fault) run.faults.push_back(*fault);
  }
  run.outputs.resize(own);
  return run;
}

}  // namespace hardtack
