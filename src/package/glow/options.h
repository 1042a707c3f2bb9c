#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hardtack::glow {

/// Of the three areas, and of each input and output.
inline constexpr std::int64_t alignment = 64;

/// How a caller learns a bundle's sizes and offsets: from macros, or from a table in the object.
enum class Api : std::uint8_t { static_macros, dynamic_table };

std::string_view to_string(Api api);
/// "static" or "dynamic". Throws UserError for anything else.
Api parse_api(std::string_view text);

struct BundleOptions {
  Api api = Api::static_macros;
  /// Of the files, the macros and the table; empty for the model's name. Any text will do.
  std::string network_name;
  std::string entry_name;  ///< Empty for the network's name.
};

}  // namespace hardtack::glow
