#include "run/data/numbers.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <type_traits>

#include "ir/element.h"

namespace hardtack {
namespace {

template <typename T>
std::optional<Number> parse_as(std::string_view text) {
  T value{};
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  if (result.ptr != end) return std::nullopt;
  if (result.ec == std::errc()) return value;
  if (std::is_floating_point_v<T> && result.ec == std::errc::result_out_of_range) {
    return std::strtod(std::string(text).c_str(), nullptr);  // Zero or an infinity.
  }
  return std::nullopt;
}

bool equals_ignoring_case(std::string_view text, std::string_view lower) {
  return std::equal(text.begin(), text.end(), lower.begin(), lower.end(),
                    [](unsigned char a, char b) { return std::tolower(a) == b; });
}

bool fits_int64(const Number& number) {
  if (const auto* value = std::get_if<double>(&number)) {
    return *value == std::trunc(*value) && std::abs(*value) < 0x1p63;
  }
  const auto* value = std::get_if<std::uint64_t>(&number);
  return value == nullptr || *value <= std::uint64_t{Interval::highest};
}

bool fits_uint64(const Number& number) {
  if (const auto* value = std::get_if<double>(&number)) {
    return *value == std::trunc(*value) && *value >= 0 && *value < 0x1p64;
  }
  const auto* value = std::get_if<std::int64_t>(&number);
  return value == nullptr || *value >= 0;
}

template <typename T>
Tensor filled(DType dtype, const Extents& extents, std::span<const Number> numbers) {
  Tensor tensor(dtype, extents);
  HT_ASSERT(tensor.size() == std::ssize(numbers));
  std::transform(numbers.begin(), numbers.end(), tensor.mutable_elements<T>().begin(),
                 [](const Number& number) {
                   return std::visit([](auto value) { return static_cast<T>(value); }, number);
                 });
  return tensor;
}

}  // namespace

std::optional<Number> parse_number(std::string_view text) {
  if (equals_ignoring_case(text, "true")) return std::int64_t{1};
  if (equals_ignoring_case(text, "false")) return std::int64_t{0};
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (auto number = parse_as<std::int64_t>(text)) return number;
  if (auto number = parse_as<std::uint64_t>(text)) return number;
  return parse_as<double>(text);
}

Tensor to_tensor(std::span<const Number> numbers, const Extents& extents, DType wanted) {
  if (!is_float(wanted)) {
    if (std::all_of(numbers.begin(), numbers.end(), fits_int64)) {
      return filled<std::int64_t>(DType::i64, extents, numbers);
    }
    if (std::all_of(numbers.begin(), numbers.end(), fits_uint64)) {
      return filled<std::uint64_t>(DType::u64, extents, numbers);
    }
  }
  return filled<double>(DType::f64, extents, numbers);
}

std::string format_element(const Tensor& tensor, std::int64_t index) {
  if (is_narrow(tensor.dtype())) return fmt::format("{}", tensor.double_at(index));
  return visit_dtype(tensor.dtype(), [&]<typename T>(T) {
    const T value = tensor.elements<T>()[index];
    if constexpr (is_half<T>) {
      return fmt::format("{}", widen(value));
    } else {
      return fmt::format("{}", value);
    }
  });
}

}  // namespace hardtack
