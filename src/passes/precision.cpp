#include "passes/precision.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/error.h"
#include "support/suggest.h"
#include "support/text.h"

namespace hardtack {
namespace {

struct Row {
  Precision precision;
  std::string_view name;
  int bits;
};

constexpr std::array<Row, 6> rows = {{
    {Precision::f32, "f32", 32},
    {Precision::f16, "f16", 16},
    {Precision::int4, "int4", 4},
    {Precision::int8, "int8", 8},
    {Precision::int12, "int12", 12},
    {Precision::int16, "int16", 16},
}};

const Row& row_of(Precision precision) {
  return *std::ranges::find(rows, precision, &Row::precision);
}

}  // namespace

std::string_view to_string(Precision precision) { return row_of(precision).name; }

Precision parse_precision(std::string_view text) {
  std::vector<std::string_view> names;
  for (const Row& row : rows) {
    if (row.name == text || row.name == fmt::format("int{}", text)) return row.precision;
    names.push_back(row.name);
  }
  throw UserError("there is no precision called '{}'", printable(text))
      .with_hint("{}choose one of {}", did_you_mean(text, names), fmt::join(names, ", "));
}

int bits_of(Precision precision) { return row_of(precision).bits; }

}  // namespace hardtack
