#pragma once

#include <cstddef>
#include <nlohmann/json.hpp>
#include <string_view>

#include "support/error.h"

namespace hardtack {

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
  return Json::parse(text);
}

}  // namespace hardtack
