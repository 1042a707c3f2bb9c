#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

#include "support/error.h"

namespace hardtack {

/// Parses a record that users keep. None is deep, and a deep one could overflow the stack.
template <typename Json>
Json parse_stored_json(std::string_view text) {
  return Json::parse(text, [](int depth, typename Json::parse_event_t, Json&) {
    if (depth > 32) throw UserError("it is nested too deeply");
    return true;
  });
}

}  // namespace hardtack
