#include "passes/fold_affine.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "eval/evaluate.h"
#include "eval/growth.h"
#include "ops/permutation.h"
#include "passes/match.h"

namespace hardtack {
namespace {

// A large shift rounds away the low bits of the data, so where it stands matters: (x + 2^23) - 2^23
// is a way to round. Folding into weights is worth more of that error than saving one fused step.
constexpr double max_shift_into_weights = 0x1p16;
constexpr double max_shift = 0x1p8;
/// Keeps scaled weights finite.
constexpr double max_scale = 0x1p40;

/// An elementwise node of which one operand is a constant for each channel.
struct Step {
  ScalarOp function;
  Value data;
  bool is_data_first;
  std::optional<int> axis;  ///< None if one constant serves all channels.
  Tensor constants;
};

/// base * scale + shift, for a base in the old graph.
struct Affine {
  Value base;
  std::optional<int> axis;
  std::vector<double> scale{1};
  std::vector<double> shift{0};
  int steps = 0;
  double largest_shift = 0;
  Origin origin;

  bool scales() const {
    return std::ranges::any_of(scale, [](double factor) { return factor != 1; });
  }
  bool shifts() const {
    return std::ranges::any_of(shift, [](double term) { return term != 0; });
  }
};

std::optional<Step> as_step(const Rewriter& r, const Node& node) {
  const auto* elementwise = node.as<op::Elementwise>();
  if (!elementwise || node.results[0].dtype != DType::f32) return std::nullopt;
  const ScalarOp function = elementwise->function;
  const bool divides = function == ScalarOp::div;
  if (!divides && function != ScalarOp::mul && function != ScalarOp::add &&
      function != ScalarOp::sub) {
    return std::nullopt;
  }
  for (const int side : {1, 0}) {
    const Value constant = without_broadcast(node.operands[side]);
    const Value data = node.operands[1 - side];
    if (!r.is_constant(constant) || r.is_constant(data) || (divides && side == 0)) continue;
    const Axes axes = non_unit_axes(constant.shape());
    if (axes.size() > 1 || is_outsized(constant)) continue;
    const std::optional<int> axis = axes.empty() ? std::nullopt : std::optional(axes[0]);
    return Step{function, data, side == 1, axis, evaluate_constant(constant)};
  }
  return std::nullopt;
}

/// Gives nothing if the step is along another axis, or makes a number that is out of bounds.
std::optional<Affine> followed_by(Affine affine, const Step& step) {
  if (affine.axis && step.axis && affine.axis != step.axis) return std::nullopt;
  if (step.axis && !affine.axis) {
    affine.axis = step.axis;
    affine.scale = std::vector(step.constants.size(), affine.scale[0]);
    affine.shift = std::vector(step.constants.size(), affine.shift[0]);
  }
  for (std::size_t i = 0; i < affine.scale.size(); ++i) {
    const double constant = step.constants.double_at(step.axis ? static_cast<std::int64_t>(i) : 0);
    double& scale = affine.scale[i];
    double& shift = affine.shift[i];
    if (step.function == ScalarOp::add) {
      shift += constant;
    } else if (step.function == ScalarOp::sub) {
      shift = step.is_data_first ? shift - constant : constant - shift;
      if (!step.is_data_first) scale = -scale;
    } else {
      const double factor = step.function == ScalarOp::mul ? constant : 1 / constant;
      scale *= factor;
      shift *= factor;
    }
    if (!(std::abs(scale) <= max_scale) || !std::isfinite(shift)) return std::nullopt;
    affine.largest_shift = std::max(affine.largest_shift, std::abs(shift));
  }
  ++affine.steps;
  return affine;
}

/// A constant that broadcasts against a tensor of this rank, with `values` along `axis`.
Value along(Builder& b, const std::vector<double>& values, int rank, int axis) {
  Extents extents(rank, 1);
  if (values.size() != 1) extents[axis] = std::ssize(values);
  return b.constant(Tensor::from_doubles(DType::f32, std::move(extents), values));
}

/// Scaling such weights would keep a back end from storing them in 16 bits.
bool is_widened(Value weights) {
  weights = under_views(weights);
  return weights.as<op::Cast>() && is_storage_only(weights.operand(0).dtype());
}

bool can_scale_weights(const Rewriter& r, const Affine& affine) {
  const Value base = affine.base;
  if (!base.as<op::Conv>() && !base.as<op::MatMul>()) return false;
  if (affine.axis && affine.axis != base.rank() - 1) return false;
  // Scaling weights that are shared would store them twice.
  const Value weights = without_broadcast(base.operand(1));
  return r.uses().only_user(base) && weights.dtype() == DType::f32 && r.is_constant(weights) &&
         !is_widened(weights) && r.uses().only_user(weights) &&
         r.uses().only_user(base.operand(1)) && affine.largest_shift <= max_shift_into_weights;
}

Value scale_weights(Rewriter& r, const Affine& affine) {
  Builder& b = r.builder();
  const Node& product = *affine.base.node;
  const Value weights = r[product.operands[1]];
  const int filter_axis = product.as<op::Conv>() ? 0 : weights.rank() - 1;
  Origin origin = product.origin;
  merge_origin(origin, affine.origin);
  b.set_origin(std::move(origin));
  const Value scaled = b.mul(weights, along(b, affine.scale, weights.rank(), filter_axis));
  return b.add_value(product.op, {r[product.operands[0]], scaled}, product.results[0]);
}

/// Gives no value if there is nothing to gain.
Value emit(Rewriter& r, const Affine& affine) {
  const bool into_weights = affine.scales() && can_scale_weights(r, affine);
  const int new_steps = int{affine.scales()} + int{affine.shifts()};
  if (!into_weights && (new_steps >= affine.steps || affine.largest_shift > max_shift)) return {};

  Builder& b = r.builder();
  const int rank = affine.base.rank();
  const int axis = affine.axis.value_or(0);
  Value result = into_weights ? scale_weights(r, affine) : r[affine.base];
  b.set_origin(affine.origin);
  if (affine.scales() && !into_weights) result = b.mul(result, along(b, affine.scale, rank, axis));
  return affine.shifts() ? b.add(result, along(b, affine.shift, rank, axis)) : result;
}

}  // namespace

Graph fold_affine(const Graph& graph) {
  // The run that ends at each node, until the next step takes it over. Every prefix of a run is
  // emitted, and all but the last are then dropped as unused.
  std::unordered_map<const Node*, Affine> runs;
  return rewrite_values(graph, [&](Rewriter& r, const Node& node) {
    const std::optional<Step> step = as_step(r, node);
    if (!step) return Value{};
    std::optional<Affine> affine;
    if (auto run = runs.extract(step->data.node))
      affine = followed_by(std::move(run.mapped()), *step);
    if (!affine) affine = followed_by({.base = step->data}, *step);
    if (!affine) return Value{};

    merge_origin(affine->origin, node.origin);
    if (r.uses().only_user(node.result())) runs.emplace(&node, *affine);
    return emit(r, *affine);
  });
}

}  // namespace hardtack
