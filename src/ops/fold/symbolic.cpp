#include <algorithm>
#include <limits>
#include <numeric>

#include "eval/evaluate.h"
#include "ops/fold/fold.h"
#include "ops/op_dims.h"

namespace hardtack {
namespace {

using Elements = std::vector<Dim>;

/// A longer formula is left to be computed at run time, so that folding stays linear.
constexpr int max_formula_atoms = 128;

/// Takes the atoms of `dim` from `budget`, and says whether there were enough.
bool spend_atoms(const Dim& dim, int& budget) {
  for (const Term& term : dim.terms()) {
    for (const auto& atom : term.factors) {
      if (--budget < 0) return false;
      for (const Dim& operand : atom->operands) {
        if (!spend_atoms(operand, budget)) return false;
      }
    }
  }
  return true;
}

bool is_short(const Dim& dim) {
  int budget = max_formula_atoms;
  return spend_atoms(dim, budget);
}

/// Rounds towards zero, for a divisor that is not negative.
Dim truncating_div(const Dim& a, const Dim& b) {
  return floor_div(max(a, 0), b) - floor_div(max(-a, 0), b);
}

std::optional<Dim> apply_to_dims(ScalarOp function, const Elements& x) {
  if (is_comparison(function)) {
    const std::optional<bool> holds = decide(comparison_condition(function, x[0], x[1]));
    return holds ? std::optional<Dim>(*holds ? 1 : 0) : std::nullopt;
  }
  switch (function) {
    case ScalarOp::neg: return -x[0];
    case ScalarOp::abs: return max(x[0], -x[0]);
    case ScalarOp::add: return x[0] + x[1];
    case ScalarOp::sub: return x[0] - x[1];
    case ScalarOp::mul: return x[0] * x[1];
    case ScalarOp::min: return min(x[0], x[1]);
    case ScalarOp::max: return max(x[0], x[1]);
    case ScalarOp::select: return x[0] != 0 ? x[1] : x[2];
    case ScalarOp::div:
      if (provably_lt(x[1], 0)) return -truncating_div(x[0], -x[1]);
      if (!provably_le(0, x[1])) return std::nullopt;
      // The factor is 1 unless the divisor is 0, for which the quotient is 0 whatever cancels.
      return truncating_div(x[0], x[1]) * min(x[1], 1);
    case ScalarOp::rem:
      if (!provably_lt(0, x[1])) return std::nullopt;
      return mod(max(x[0], 0), x[1]) - mod(max(-x[0], 0), x[1]);
    default: return std::nullopt;
  }
}

std::optional<Elements> map_elements(ScalarOp function, const std::vector<Elements>& operands) {
  Elements results;
  for (std::size_t i = 0; i < operands[0].size(); ++i) {
    Elements arguments;
    for (const Elements& operand : operands) arguments.push_back(operand[i]);
    const std::optional<Dim> result = apply_to_dims(function, arguments);
    if (!result) return std::nullopt;
    results.push_back(*result);
  }
  return results;
}

std::optional<Elements> combine_elements(ScalarOp combine, const Elements& elements) {
  std::optional<Dim> total = elements[0];
  for (std::size_t i = 1; i < elements.size(); ++i) {
    total = apply_to_dims(combine, {*total, elements[i]});
    if (!total || !is_short(*total)) return std::nullopt;
  }
  return Elements{*total};
}

/// Has the evaluator move the elements' numbers, to learn where each one goes.
std::optional<Elements> move_elements(const Node& node, const std::vector<Elements>& operands) {
  const bool has_indices = node.as<op::Gather>() || node.as<op::Scatter>();
  const DType dtype = node.results[0].dtype;
  Elements numbered;
  std::vector<Tensor> tensors;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Extents extents = to_extents(node.operands[i].shape());
    if (has_indices && i == 1) {
      if (!is_static(operands[i])) return std::nullopt;
      tensors.push_back(Tensor::from_integers(DType::i64, extents, to_extents(operands[i])));
      continue;
    }
    std::vector<std::int64_t> numbers(operands[i].size());
    std::iota(numbers.begin(), numbers.end(), numbered.size());
    numbered.insert(numbered.end(), operands[i].begin(), operands[i].end());
    tensors.push_back(Tensor::from_integers(dtype, extents, numbers));
  }
  const Tensor moved = evaluate(node, tensors)[0];
  Elements results;
  for (std::int64_t i = 0; i < moved.size(); ++i) results.push_back(numbered[moved.integer_at(i)]);
  return results;
}

bool only_moves(const Node& node) {
  if (const auto* scatter = node.as<op::Scatter>()) return !scatter->combine;
  return (is_view(node) && !node.as<op::Broadcast>()) || node.as<op::Concat>() ||
         node.as<op::Gather>() || node.as<op::Pad>();
}

std::optional<Elements> compute(const Node& node, const std::vector<Elements>& operands) {
  const TensorType& type = node.results[0];
  try {
    if (const auto* elementwise = node.as<op::Elementwise>()) {
      return map_elements(elementwise->function, operands);
    }
    if (type.dtype == DType::boolean) return std::nullopt;
    if (node.as<op::Cast>()) return operands[0];
    if (const auto* reduce = node.as<op::Reduce>(); reduce && element_count(type.shape) == 1) {
      return combine_elements(reduce->combine, operands[0]);
    }
  } catch (const UserError&) {
    return std::nullopt;  // A dimension cannot overflow, but an integer may: it wraps at run time.
  }
  return only_moves(node) && is_closed(node) ? move_elements(node, operands) : std::nullopt;
}

/// A dimension does not wrap, so it stands for an i32 only while it fits.
bool fit_in_i32(Builder& b, const Elements& elements) {
  using Limits = std::numeric_limits<std::int32_t>;
  for (const Dim& element : elements) {
    if (element.typical() < Limits::min() || element.typical() > Limits::max()) return false;
  }
  for (const Dim& element : elements) {
    b.require_at_most(Limits::min(), element, "a size does not fit in int32");
    b.require_at_most(element, Limits::max(), "a size does not fit in int32");
  }
  return true;
}

bool involves_symbols(Value value) {
  return (value.as<op::Broadcast>() ? value.operand(0) : value).as<op::Symbolic>() != nullptr;
}

Value as_constant(Builder& b, const Elements& elements, const TensorType& type) {
  return b.constant(
      Tensor::from_integers(type.dtype, to_extents(type.shape), to_extents(elements)));
}

}  // namespace

op::Condition comparison_condition(ScalarOp function, const Dim& a, const Dim& b) {
  using Kind = op::Condition::Kind;
  if (function == ScalarOp::equal) return {Kind::equal, a, b};
  if (function == ScalarOp::less_equal) return {Kind::at_most, a, b};
  if (a == Interval::highest) return {Kind::at_most, 1, 0};  // Never, and a + 1 would overflow.
  return {Kind::at_most, a + 1, b};
}

Value fold_symbolic(Builder& b, const Node& node) {
  const TensorType& type = node.results[0];
  if (const auto* symbolic = node.as<op::Symbolic>()) {
    return is_static(symbolic->elements) ? as_constant(b, symbolic->elements, type) : Value{};
  }
  if (type.dtype != DType::i64 && type.dtype != DType::i32 && type.dtype != DType::boolean)
    return {};
  if (!std::ranges::any_of(node.operands, involves_symbols) || !is_foldable_size(type)) return {};

  std::vector<Elements> operands;
  for (const Value operand : node.operands) {
    auto elements = is_foldable_size(operand.type()) ? known_integers(operand) : std::nullopt;
    if (!elements) return {};
    operands.push_back(std::move(*elements));
  }
  std::optional<Elements> results = compute(node, operands);
  if (!results || !std::ranges::all_of(*results, is_short)) return {};
  if (type.dtype == DType::i32 && !fit_in_i32(b, *results)) return {};
  if (is_static(*results)) return as_constant(b, *results, type);
  return b.add_value(op::Symbolic{std::move(*results)}, {}, type);
}

}  // namespace hardtack
