// What can be told about a value while its graph is being built.
#include <cmath>
#include <cstring>
#include <unordered_set>

#include "eval/evaluate.h"
#include "eval/growth.h"
#include "ops/builder.h"
#include "ops/op_dims.h"

namespace hardtack {
namespace {

constexpr std::int64_t max_known_integers = 1 << 16;

std::optional<std::vector<Dim>> integers_of(const Tensor& tensor) {
  std::vector<Dim> elements;
  elements.reserve(tensor.size());
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const std::int64_t element = tensor.integer_at(i);
    if (element < 0 && tensor.dtype() == DType::u64) return std::nullopt;
    elements.emplace_back(element);
  }
  return elements;
}

std::vector<Dim> broadcast_elements(const std::vector<Dim>& source, const Extents& from,
                                    const Extents& to) {
  std::vector<Dim> elements(element_count(to));
  for (std::size_t i = 0; i < elements.size(); ++i) {
    auto rest = static_cast<std::int64_t>(i);
    std::int64_t position = 0;
    std::int64_t stride = 1;
    for (std::size_t axis = to.size(); axis-- > 0;) {
      if (from[axis] != 1) position += rest % to[axis] * stride;
      rest /= to[axis];
      stride *= from[axis];
    }
    elements[i] = source[position];
  }
  return elements;
}

}  // namespace

std::optional<std::vector<Dim>> known_integers(Value value) {
  if (is_float(value.dtype()) || !is_static(value.shape())) return std::nullopt;
  if (const auto* symbolic = value.as<op::Symbolic>()) return symbolic->elements;
  const bool is_broadcast = value.as<op::Broadcast>() != nullptr;
  if (!is_broadcast && !value.as<op::Constant>()) return std::nullopt;
  if (element_count(value.shape()).value() > max_known_integers) return std::nullopt;
  if (!is_broadcast) return integers_of(value.as<op::Constant>()->value);

  const auto source = known_integers(value.operand(0));
  if (!source) return std::nullopt;
  return broadcast_elements(*source, to_extents(value.operand(0).shape()),
                            to_extents(value.shape()));
}

std::optional<double> known_splat(Value value) {
  if (value.as<op::Broadcast>()) value = value.operand(0);
  const auto* constant = value.as<op::Constant>();
  if (!constant || constant->value.size() == 0) return std::nullopt;

  const Tensor& tensor = constant->value;
  const auto bytes = tensor.bytes();
  const std::size_t width = size_of(tensor.dtype());
  if (std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) != 0) {
    return std::nullopt;
  }
  const double element = tensor.double_at(0);
  const bool may_be_rounded = is_integer(tensor.dtype()) && std::abs(element) >= 0x1p53;
  return may_be_rounded ? std::nullopt : std::optional(element);
}

std::optional<Tensor> known_tensor(Value value) {
  if (const auto* constant = value.as<op::Constant>()) return constant->value;
  // Breadth first, since a value that is not constant is usually near an input or a symbol.
  std::vector<const Node*> needed{value.node};
  std::unordered_set<const Node*> seen{value.node};
  for (std::size_t next = 0; next < needed.size(); ++next) {
    if (!is_closed(*needed[next])) return std::nullopt;
    for (const Value operand : needed[next]->operands) {
      if (seen.insert(operand.node).second) needed.push_back(operand.node);
    }
  }
  refuse_if_outsized(value);
  return evaluate_constant(value);
}

}  // namespace hardtack
