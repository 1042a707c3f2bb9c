// Quantities for people, to three significant digits.
#pragma once

#include <cstdint>
#include <string>

namespace hardtack {

std::string format_bytes(std::int64_t bytes);            ///< "46.8 MB", in powers of 1000.
std::string format_operations(std::int64_t operations);  ///< "3.63 GFLOP"
std::string format_seconds(double seconds);              ///< "12.5 ms"

}  // namespace hardtack
