#include "run/seeded_inputs.h"

#include <algorithm>
#include <set>

#include "ir/frame_properties.h"
#include "run/data/packing.h"

namespace hardtack {
namespace {

/// The standard distributions differ between libraries, so they are not used.
Tensor random_floats(DType dtype, const Extents& extents, double lowest, std::mt19937_64& random) {
  std::vector<double> values(element_count(extents));
  for (double& value : values) {
    const double unit = (static_cast<double>(random() >> 11) + 0.5) * 0x1p-53;
    value = lowest + (1 - lowest) * unit;
  }
  return Tensor::from_doubles(dtype, extents, values);
}

/// The first element is the largest, so that a mask is never all zeros and a table's end is tried.
Tensor random_integers(DType dtype, const Extents& extents, Interval range,
                       std::mt19937_64& random) {
  std::vector<std::int64_t> values(element_count(extents));
  const auto count = static_cast<std::uint64_t>(range.max - range.min + 1);
  for (std::int64_t& value : values)
    value = range.min + static_cast<std::int64_t>(random() % count);
  if (!values.empty()) values.front() = range.max;
  return Tensor::from_integers(dtype, extents, values);
}

std::int64_t largest_value(DType dtype) {
  const int bits = bit_width(dtype) - (is_signed_integer(dtype) ? 1 : 0);
  return bits >= 63 ? Interval::highest : (std::int64_t{1} << bits) - 1;
}

Interval integer_range(DType dtype, Variety variety) {
  if (variety == Variety::plain) return {1, 1};
  if (variety == Variety::modest || dtype == DType::boolean) return {0, 1};
  if (size_of(dtype) > 1) return {0, 9};
  return {is_signed_integer(dtype) ? -largest_value(dtype) - 1 : 0, largest_value(dtype)};
}

/// Whether the node's result holds this operand's values, moved or selected but not changed.
bool passes_values_on(const Node& node, const Value& operand) {
  if (is_view(node) || node.as<op::Concat>() || node.as<op::Pad>()) return true;
  if (node.as<op::Cast>()) return is_integer(node.results.front().dtype);
  if (node.as<op::Gather>()) return node.operands.front() == operand;
  const auto* elementwise = node.as<op::Elementwise>();
  return elementwise != nullptr && elementwise->function == ScalarOp::select;
}

/// The least that any axis which the value indexes can hold, if there is such an axis.
std::optional<std::int64_t> smallest_table(const Value& input, const Uses& uses) {
  std::optional<std::int64_t> rows;
  std::set<Value> seen = {input};
  Values pending = {input};
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    for (const Node* user : uses.users(value)) {
      const auto* gather = user->as<op::Gather>();
      if ((gather != nullptr || user->as<op::Scatter>()) && user->operands[1] == value) {
        const Dim& axis = user->operands.front().dim(gather != nullptr ? gather->axis : 0);
        const std::int64_t size = std::max<std::int64_t>(axis.range().min, 1);
        rows = std::min(rows.value_or(size), size);
      } else if (passes_values_on(*user, value) && seen.insert(user->result()).second) {
        pending.push_back(user->result());
      }
    }
  }
  return rows;
}

/// With wide variety, the tensors of a sequence differ in every size that they may.
std::vector<Tensor> seeded_contents(const Port& port, DType dtype, Variety variety,
                                    std::mt19937_64& random) {
  std::vector<Tensor> tensors;
  for (std::int64_t i = 0; i < (is_sequence(port.kind) ? 3 : 1); ++i) {
    Extents extents = port.element.value_or(Extents{-1});
    std::ranges::replace(extents, -1, variety == Variety::wide ? 2 + i : 1);
    tensors.push_back(seeded_tensor(dtype, extents, variety, random));
  }
  return tensors;
}

}  // namespace

Tensor seeded_tensor(DType dtype, const Extents& extents, Variety variety,
                     std::mt19937_64& random) {
  const bool has_negatives = variety == Variety::wide && dtype != DType::f8e8m0;
  if (is_float(dtype)) return random_floats(dtype, extents, has_negatives ? -1 : 0, random);
  return random_integers(dtype, extents, integer_range(dtype, variety), random);
}

NamedTensors seeded_inputs(const Model& model, const InputShapes& shapes, Variety variety,
                           std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const Uses uses(model.graph);
  NamedTensors inputs;
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    const std::string& name = model.inputs[i].name;
    const Value& input = model.graph.inputs()[i];
    const DType dtype = input.dtype();
    const PortKind kind = model.inputs[i].kind;
    if (is_packed(kind)) {
      append_packed(inputs, name, kind, dtype,
                    seeded_contents(model.inputs[i], dtype, variety, random));
    }
    if (kind != PortKind::tensor) continue;
    if (!frame_format(model, name).empty()) {
      inputs.push_back({name, random_integers(dtype, shapes[i], {0, 255}, random)});
      continue;
    }
    if (!is_integer(dtype)) {
      inputs.push_back({name, seeded_tensor(dtype, shapes[i], variety, random)});
      continue;
    }
    // Models do arithmetic with masks that only makes sense for 0 and 1, and only the name tells.
    const bool is_mask = name.find("mask") != std::string::npos;
    Interval range = integer_range(is_mask ? DType::boolean : dtype, variety);
    if (const std::optional<std::int64_t> rows = smallest_table(input, uses)) {
      const std::int64_t last = std::min(*rows - 1, largest_value(dtype));
      range = variety == Variety::wide
                  ? Interval{0, last}
                  : Interval{std::min(range.min, last), std::min(range.max, last)};
    }
    inputs.push_back({name, random_integers(dtype, shapes[i], range, random)});
  }
  return inputs;
}

}  // namespace hardtack
