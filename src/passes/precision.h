#pragma once

#include <cstdint>
#include <string_view>

namespace hardtack {

/// The numbers that a model's matrix products are computed in.
enum class Precision : std::uint8_t { f32, f16, int4, int8, int12, int16 };

std::string_view to_string(Precision precision);

/// "int12" or "12". Throws UserError, listing the names, for anything else.
Precision parse_precision(std::string_view text);

/// Of one of its numbers, with the sign.
int bits_of(Precision precision);

}  // namespace hardtack
