#include "support/units.h"

#include <fmt/format.h>

#include <initializer_list>
#include <string_view>

namespace hardtack {
namespace {

/// Three significant digits, in the largest unit that suits. Each is 1000 times the one before.
std::string in_units(double value, std::initializer_list<std::string_view> units) {
  const std::string_view* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

}  // namespace

std::string format_bytes(std::int64_t bytes) {
  return in_units(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB"});
}

std::string format_operations(std::int64_t operations) {
  return in_units(static_cast<double>(operations), {"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"});
}

std::string format_seconds(double seconds) {
  return in_units(seconds * 1e9, {"ns", "us", "ms", "s"});
}

}  // namespace hardtack
