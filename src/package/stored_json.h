// Reading the JSON that an earlier run wrote, which may be damaged.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/error.h"

namespace hardtack {

template <typename T, typename = void>
struct StrictSerializer : nlohmann::adl_serializer<T> {};

/// nlohmann-json would cast any real to the integer that is asked for, even one that does not fit.
template <typename T>
struct StrictSerializer<T, std::enable_if_t<std::is_integral_v<T>>> : nlohmann::adl_serializer<T> {
  template <typename Json>
  static void from_json(const Json& json, T& integer) {
    const double real = json.is_number_float() ? json.template get<double>() : 0;
    if (std::abs(real) > std::numeric_limits<int>::max())
      throw UserError("{} is out of range", real);
    nlohmann::adl_serializer<T>::from_json(json, integer);
  }
};

/// What a stored record is read as.
using StoredJson = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                        std::uint64_t, double, std::allocator, StrictSerializer>;

/// Parses a record that users keep. None is deep, and a deep one could overflow the stack.
inline StoredJson parse_stored_json(std::string_view text) {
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
  return StoredJson::parse(text);
}

}  // namespace hardtack
