#include "run/data/csv.h"

#include <algorithm>
#include <span>

#include "run/data/cells.h"
#include "run/data/layout.h"
#include "run/data/table.h"
#include "run/data/unicode.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

using Cells = std::span<const std::string>;

bool fits(const DeclaredInput& input, std::size_t rows, std::size_t columns) {
  const Extents extents = {static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns)};
  return takes_rows(input, extents) || takes_steps(input, extents);
}

bool is_whole_number(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

/// 0, 1, 2 and so on, which is what pandas calls columns that have no names.
bool count_from_zero(Cells cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return !cells.empty();
}

void take_first_row_as_heading(Table& table) {
  table.heading = std::move(table.rows.front());
  table.rows.erase(table.rows.begin());
}

/// Takes off a first row of 0, 1, 2 if it cannot be data, and warns if it could be either.
void find_numbered_heading(Table& table, const DeclaredInput& input) {
  const TableRow& first = table.rows.front();
  const std::size_t rows = table.rows.size();
  const std::size_t columns = first.cells.size();
  if (table.heading.cells.size() == columns || rows == 1 || columns == 0) return;
  if (table.separator == ' ') return;  // That is NumPy's habit, and it writes no header.
  if (first.cells[0].empty() && count_from_zero(Cells(first.cells).subspan(1))) {
    return take_first_row_as_heading(table);
  }
  if (!count_from_zero(first.cells) || !fits(input, rows - 1, columns)) return;
  // Too many columns of whole numbers begin with 0 for that alone to raise a doubt.
  const auto is_whole = [](const TableRow& row) {
    return std::ranges::any_of(row.cells, is_whole_number);
  };
  if (columns == 1 && std::ranges::any_of(std::span(table.rows).subspan(1), is_whole)) return;
  if (!fits(input, rows, columns)) return take_first_row_as_heading(table);
  note(fmt::format(
      "warning: line {} is read as data for '{}', but could be a header that numbers the columns; "
      "write its 0 as 0.0, or save with header=False in pandas",
      first.line, printable(input.name)));
}

/// Whether a column holds no numbers, or counts the rows from 0 or 1.
bool could_label_rows(const Table& table, std::size_t column) {
  const std::size_t start = table.rows.front().cells[column] == "1" ? 1 : 0;
  bool counts = true;
  bool has_number = false;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const std::vector<std::string>& cells = table.rows[i].cells;
    if (column >= cells.size()) return true;  // The short row is the thing to report.
    counts = counts && cells[column] == std::to_string(start + i);
    has_number = has_number || parse_cell(cells[column]);
  }
  return counts || !has_number;
}

/// Under an empty corner, pandas and R write the rows' labels, and a sheet may have a margin.
std::size_t first_data_column(const Table& table) {
  const std::vector<std::string>& names = table.heading.cells;
  if (names.size() != table.rows.front().cells.size()) return 0;
  std::size_t column = 0;
  for (; column < names.size() && names[column].empty(); ++column) {
    if (could_label_rows(table, column)) continue;
    throw UserError("column {} has no name: cannot tell whether it is data, or labels the rows",
                    column + 1)
        .with_hint("if it is data, give it a name; if not, save with index=False in pandas");
  }
  return column;
}

/// Whether the row could be one number with a decimal comma, which was cut at that comma.
bool could_be_one_number(const TableRow& row) {
  if (row.cells.size() != 2) return row.cells.size() == 1;
  return row.width == 2 && is_whole_number(row.cells[0]) &&
         parse_cell(row.cells[0] + "," + row.cells[1]);
}

/// A single column has no semicolon to show that the comma in "1,5" is a decimal one.
void join_decimal_commas(Table& table, const DeclaredInput& input) {
  const auto is_pair = [](const TableRow& row) { return row.cells.size() == 2; };
  const auto pair = std::ranges::find_if(table.rows, is_pair);
  if (table.separator != ',' || table.heading.cells.size() > 1 || pair == table.rows.end() ||
      !std::ranges::all_of(table.rows, could_be_one_number) || !is_float(input.dtype) ||
      !fits(input, table.rows.size(), 1)) {
    return;
  }
  const bool looks_like_one =
      table.heading.cells.size() == 1 || !std::ranges::all_of(table.rows, is_pair);
  const bool takes_two = fits(input, table.rows.size(), 2);
  if (takes_two && !looks_like_one) return;
  if (takes_two || !looks_like_one) {
    throw UserError("line {}: cannot tell whether \"{:.20},{:.20}\" is one number or two",
                    pair->line, pair->cells[0], pair->cells[1])
        .with_hint("{}; input \"{}\" is {}",
                   takes_two ? "use decimal points, or give each of two columns a name"
                             : "use decimal points, or put a name above the one column",
                   input.name, describe_type(input));
  }
  for (TableRow& row : table.rows) {
    if (is_pair(row)) row.cells = {row.cells[0] + "," + row.cells[1]};
    row.width = 1;
  }
}

Number number_at(const TableRow& row, std::size_t column) {
  if (column >= row.cells.size() || row.cells[column].empty()) {
    throw UserError("line {}: column {} is empty", row.line, column + 1)
        .with_hint("fill every cell, with nan for a missing value");
  }
  const std::string& cell = row.cells[column];
  if (const std::optional<Number> number = parse_cell(cell)) return *number;
  throw UserError("line {}: column {} holds \"{:.40}\", which is not a number", row.line,
                  column + 1, printable(cell))
      .with_hint("the heading must hold only words, and the rest only the input's numbers");
}

void append_row(std::vector<Number>& numbers, const Table& table, const TableRow& row,
                std::size_t first_column) {
  if (row.cells.empty()) {
    throw UserError("line {}: cannot tell whether it is blank, or its values are missing", row.line)
        .with_hint("remove the line, or write nan for each value");
  }
  // An empty cell at the end counts if its column has a name.
  const std::size_t named = table.heading.cells.size();
  const std::size_t end = std::max(row.cells.size(), row.width >= named ? named : 0);
  for (std::size_t i = first_column; i < end; ++i) numbers.push_back(number_at(row, i));
  const TableRow& first = table.rows.front();
  if (row.cells.size() != first.cells.size()) {
    throw UserError("line {} has a length of {}, but line {} has a length of {}", row.line,
                    row.cells.size(), first.line, first.cells.size())
        .with_hint("give every row the same number of values");
  }
}

/// How a comma or a point is used in a table's numbers.
struct MarkUse {
  int first_line = 0;
  std::string first_cell;
  bool is_surely_decimal = false;

  bool occurs() const { return first_line > 0; }
};

MarkUse use_of(char mark, const Table& table, std::size_t first_column) {
  MarkUse use;
  for (const TableRow& row : table.rows) {
    for (const std::string& cell : Cells(row.cells).subspan(first_column)) {
      if (cell.find(mark) == std::string::npos) continue;
      if (!use.occurs()) use = {row.line, cell};
      use.is_surely_decimal = use.is_surely_decimal || !could_group_thousands(cell, mark);
    }
  }
  return use;
}

/// Both marks are read as decimal ones, so nothing may suggest another meaning. Semicolons come
/// from places where the comma marks decimals, and the point thousands.
void check_decimal_marks(const Table& table, std::size_t first_column) {
  const MarkUse comma = use_of(',', table, first_column);
  const MarkUse point = use_of('.', table, first_column);
  const bool has_semicolons = table.separator == ';';
  if (comma.occurs() && (point.occurs() || !(has_semicolons || comma.is_surely_decimal))) {
    throw UserError("line {}: cannot tell whether the comma in \"{}\" marks decimals or thousands",
                    comma.first_line, comma.first_cell)
        .with_hint("save it with commas between cells, decimal points and no thousands separators");
  }
  if (point.occurs() && has_semicolons && !point.is_surely_decimal) {
    note(
        fmt::format("warning: line {}: the point in \"{}\" is read as marking decimals, but "
                    "between semicolons it could mark thousands",
                    point.first_line, printable(point.first_cell)));
  }
}

}  // namespace

Tensor decode_csv(std::string_view bytes, const DeclaredInput& input) {
  Table table = split_table(decode_text(bytes));
  if (table.rows.empty()) {
    throw UserError("it holds no numbers").with_hint("write one sample on each line: 1.5,2,3");
  }
  find_numbered_heading(table, input);
  join_decimal_commas(table, input);
  const std::size_t first_column = first_data_column(table);

  std::vector<Number> numbers;
  for (const TableRow& row : table.rows) append_row(numbers, table, row, first_column);
  check_decimal_marks(table, first_column);
  const Extents extents = {std::ssize(table.rows), std::ssize(numbers) / std::ssize(table.rows)};
  return lay_out_rows(to_tensor(numbers, extents, input.dtype), input);
}

}  // namespace hardtack
