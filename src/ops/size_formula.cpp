#include "ops/size_formula.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "eval/elementwise.h"
#include "ops/builder.h"

namespace hardtack {
namespace {

constexpr std::int64_t largest_size = 1 << 16;
constexpr std::int64_t largest_result = 1 << 30;
constexpr std::int64_t largest_divisor = 1000;
constexpr int most_steps = 64;

/// Computes one element of a tensor at each value, from 0 up, of the size that it depends on.
class Tabulator {
 public:
  const std::optional<Dim>& size() const { return size_; }

  /// A constant has one entry.
  std::optional<Tensor> table(Value value, std::int64_t index) {
    if (++steps_ > most_steps || !is_static(value.shape())) return std::nullopt;
    if (const auto* symbolic = value.as<op::Symbolic>())
      return table_of(symbolic->elements[index], value.dtype());
    if (const auto* constant = value.as<op::Constant>()) return entry(constant->value, index);
    if (value.as<op::Elementwise>() || value.as<op::Cast>()) return computed(value, index);
    if (value.as<op::Reshape>()) return table(value.operand(0), index);
    if (value.as<op::Broadcast>() && element_count(value.operand(0).shape()) == 1)
      return table(value.operand(0), 0);
    return moved_in_vector(value, index);
  }

 private:
  static Tensor entry(const Tensor& tensor, std::int64_t index, std::int64_t copies = 1) {
    const std::size_t width = size_of(tensor.dtype());
    Tensor repeated(tensor.dtype(), {copies});
    for (std::int64_t i = 0; i < copies; ++i) {
      std::ranges::copy(tensor.bytes().subspan(index * width, width),
                        repeated.mutable_bytes().subspan(i * width).begin());
    }
    return repeated;
  }

  std::optional<Tensor> table_of(const Dim& element, DType dtype) {
    if (element.is_constant())
      return Tensor::from_integers(dtype, {1}, std::vector{element.value()});
    const Interval range = element.range();
    if ((size_ && *size_ != element) || range.min < 0 || range.max > largest_size)
      return std::nullopt;
    size_ = element;
    std::vector<std::int64_t> values(range.max + 1);
    std::iota(values.begin(), values.end(), 0);
    return Tensor::from_integers(dtype, {std::ssize(values)}, values);
  }

  std::optional<Tensor> computed(Value value, std::int64_t index) {
    std::vector<Tensor> operands;
    std::int64_t length = 1;
    for (const Value operand : value.node->operands) {
      std::optional<Tensor> entries = table(operand, index);
      if (!entries) return std::nullopt;
      length = std::max(length, entries->size());
      operands.push_back(std::move(*entries));
    }
    if (value.as<op::Cast>()) return eval::cast(operands[0], value.dtype());
    for (Tensor& operand : operands) {
      if (operand.size() != length) operand = entry(operand, 0, length);
    }
    return eval::apply(value.as<op::Elementwise>()->function, operands);
  }

  std::optional<Tensor> moved_in_vector(Value value, std::int64_t index) {
    const Values& operands = value.node->operands;
    if (operands.empty() || operands[0].rank() != 1) return std::nullopt;
    if (const auto* slice = value.as<op::Slice>(); slice && slice->starts[0].is_constant())
      return table(operands[0], slice->starts[0].value() + index * slice->steps[0]);
    if (value.as<op::Gather>() && is_static(operands[0].shape())) {
      const std::optional<std::vector<Dim>> picks = known_integers(operands[1]);
      const std::int64_t pick = picks ? (*picks)[index].as_constant().value_or(-1) : -1;
      if (pick >= 0 && pick < operands[0].dim(0).value()) return table(operands[0], pick);
    }
    if (!value.as<op::Concat>()) return std::nullopt;
    for (const Value part : operands) {
      if (!part.dim(0).is_constant()) break;
      if (index < part.dim(0).value()) return table(part, index);
      index -= part.dim(0).value();
    }
    return std::nullopt;
  }

  std::optional<Dim> size_;
  int steps_ = 0;
};

/// The c nearest to 0 for which (n * p + c) / q is the table's entry n, throughout the range.
std::optional<std::int64_t> fit_offset(std::span<const std::int64_t> table, Interval range,
                                       std::int64_t p, std::int64_t q) {
  Interval offsets;
  for (std::int64_t n = range.min; n <= range.max; ++n) {
    offsets.min = std::max(offsets.min, table[n] * q - n * p);
    offsets.max = std::min(offsets.max, table[n] * q - n * p + q - 1);
    if (offsets.min > offsets.max) return std::nullopt;
  }
  return std::clamp<std::int64_t>(0, offsets.min, offsets.max);
}

}  // namespace

std::optional<Dim> size_formula(Value scalar) {
  Tabulator tabulator;
  const std::optional<Tensor> results = tabulator.table(scalar, 0);
  const std::optional<Dim>& size = tabulator.size();
  if (!results || !size) return std::nullopt;
  const Interval range = size->range();
  const std::span<const std::int64_t> table = results->elements<std::int64_t>();
  const auto is_size = [](std::int64_t result) { return result >= 0 && result <= largest_result; };
  if (!std::ranges::all_of(table.subspan(range.min), is_size)) return std::nullopt;

  const std::int64_t rise = table[range.max] - table[range.min];
  const std::int64_t run = std::max<std::int64_t>(range.max - range.min, 1);
  for (std::int64_t q = 1; q <= largest_divisor && rise >= 0; ++q) {
    for (const std::int64_t p : {rise * q / run, rise * q / run + 1}) {
      if (const auto c = fit_offset(table, range, p, q)) return floor_div(*size * p + *c, q);
    }
  }
  return std::nullopt;
}

}  // namespace hardtack
