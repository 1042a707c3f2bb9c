#include "run/data/cells.h"

#include <algorithm>
#include <cctype>

#include "support/text.h"

namespace hardtack {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whatever is not ASCII counts as a letter.
bool has_letter(std::string_view cell) {
  return std::ranges::any_of(cell, [](unsigned char c) { return c > 127 || std::isalpha(c) != 0; });
}

bool begins_like_number(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-.,");
  return first != std::string_view::npos && is_digit(cell[first]);
}

bool begins_with_date(std::string cell) {
  constexpr std::string_view forms[] = {"0000-00-00", "0000/00/00", "00.00.0000", "00/00/0000",
                                        "00/0/0000",  "0/00/0000",  "0/0/0000"};
  std::ranges::replace_if(cell, is_digit, '0');
  return std::ranges::any_of(forms, [&](std::string_view form) { return cell.starts_with(form); });
}

bool marks_missing_value(std::string_view cell) {
  constexpr std::string_view marks[] = {"",  "NA", "N/A", "<NA>", "NULL",   "NONE",
                                        "?", ".",  "-",   "--",   "\u2013", "\u2014"};
  const std::string capitals = upper_case(cell);
  const bool is_spreadsheet_error = cell.starts_with('#') && cell == capitals;  // #DIV/0!, #NAME?
  return is_spreadsheet_error || std::ranges::count(marks, capitals) > 0;
}

}  // namespace

std::optional<Number> parse_cell(std::string cell) {
  constexpr std::string_view minus_sign = "\u2212";
  if (cell.starts_with(minus_sign)) cell.replace(0, minus_sign.size(), "-");
  std::ranges::replace(cell, ',', '.');
  return parse_number(cell);
}

bool could_group_thousands(std::string_view cell, char mark) {
  cell.remove_prefix(std::min(cell.find_first_of("0123456789.,"), cell.size()));
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell.size() == at + 4 && !cell.starts_with('0') &&
         std::ranges::all_of(cell.substr(at + 1), is_digit);
}

bool is_label(const std::string& cell) {
  if (begins_with_date(cell)) return true;
  if (parse_cell(cell) || marks_missing_value(cell) || begins_like_number(cell)) return false;
  return has_letter(cell) || std::ranges::none_of(cell, is_digit);
}

bool are_names(std::span<const std::string> cells, std::size_t columns) {
  const auto is_number = [](const std::string& cell) { return parse_cell(cell).has_value(); };
  if (std::ranges::any_of(cells, is_number)) return false;
  if (std::ranges::any_of(cells, is_label)) return true;
  // One "5kg" may be a slip in the data, but "500nm,510nm" are names.
  return columns > 1 && !cells.empty() && std::ranges::all_of(cells, [](const std::string& cell) {
           return has_letter(cell) && !marks_missing_value(cell);
         });
}

}  // namespace hardtack
