#pragma once

#include <cstdint>
#include <optional>

namespace hardtack::eval {

/// A Window whose padding is known.
struct FixedWindow {
  std::int64_t size;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t padding;

  /// The input under one cell of an output's window, unless that is outside the input.
  std::optional<std::int64_t> input_at(std::int64_t output, std::int64_t cell,
                                       std::int64_t input_size) const {
    const std::int64_t input = output * stride + cell * dilation - padding;
    if (input < 0 || input >= input_size) return std::nullopt;
    return input;
  }
};

}  // namespace hardtack::eval
