#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace hardtack {

/// The number that all of the text spells, whatever the locale, if it fits the type.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace hardtack
