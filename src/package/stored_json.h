#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <nlohmann/json.hpp>
#include <string_view>

#include "support/error.h"

namespace hardtack {

/// nlohmann-json casts any number to the type that is asked for, even one that does not fit.
template <typename Json>
void refuse_huge_reals(const Json& json) {
  constexpr std::string_view real_fields[] = {"error",     "error_alone", "factors",
                                              "max_error", "means",       "scale"};
  if (json.is_number_float() &&
      std::abs(json.template get<double>()) > std::numeric_limits<int>::max()) {
    throw UserError("{} is out of range", json.dump());
  }
  if (!json.is_structured()) return;
  for (const auto& item : json.items()) {
    if (json.is_array() || std::ranges::count(real_fields, item.key()) == 0)
      refuse_huge_reals(item.value());
  }
}

/// Parses a record that users keep. None is deep, and a deep one could overflow the stack.
template <typename Json>
Json parse_stored_json(std::string_view text) {
  // The parser could report its depth, but then takes quadratic time over a list of objects.
  std::ptrdiff_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > 32) throw UserError("it is nested too deeply");
  }
  Json json = Json::parse(text);
  refuse_huge_reals(json);
  return json;
}

}  // namespace hardtack
