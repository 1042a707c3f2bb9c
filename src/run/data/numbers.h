#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "ir/tensor.h"

namespace hardtack {

/// A number from a text file. A double cannot hold every 64-bit integer, so those are kept apart.
using Number = std::variant<std::int64_t, std::uint64_t, double>;

/// Reads all of `text` as a decimal number, "nan", "inf", "true" or "false", in any case.
std::optional<Number> parse_number(std::string_view text);

/// A tensor of 64-bit integers if the numbers are all whole and `wanted` is not a float; otherwise
/// one of doubles.
Tensor to_tensor(std::span<const Number> numbers, const Extents& extents, DType wanted);

/// The shortest text that reads back as the element.
std::string format_element(const Tensor& tensor, std::int64_t index);

}  // namespace hardtack
