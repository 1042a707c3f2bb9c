#include "run/data/csv.h"

#include <algorithm>
#include <cctype>

#include "run/data/layout.h"
#include "run/data/numbers.h"
#include "run/data/unicode.h"

namespace hardtack {
namespace {

struct Line {
  int number = 0;
  std::string_view text;
};

struct Row {
  int line = 0;
  std::vector<std::string> cells;
};

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t") {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

/// Without comments, and lines that hold only separators.
std::vector<Line> lines_with_content(std::string_view text) {
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    const std::string_view content = trimmed(line, " \t,;|\"\x1a");
    // A spreadsheet's #DIV/0! is no comment.
    const bool is_comment = content == "#" || content.starts_with("# ");
    if (!content.empty() && !is_comment) lines.push_back({number, line});
  }
  return lines;
}

/// Judged by the last line, because the first may be a title. A comma comes late in the list,
/// because beside any other separator it is a decimal comma.
char find_separator(const std::vector<Line>& lines) {
  const std::string_view first = lines.front().text;
  if (first.starts_with("sep=") && first.size() > 4) return first[4];
  for (const char separator : {';', '|', '\t', ','}) {
    if (trimmed(lines.back().text).find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

/// Without empty cells at the end, which spreadsheets leave.
std::vector<std::string> split_cells(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c != separator || quoted) {
      cells.back() += c;
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<Number> parse_cell(std::string cell) {
  constexpr std::string_view minus_sign = "\u2212";
  if (cell.starts_with(minus_sign)) cell.replace(0, minus_sign.size(), "-");
  std::replace(cell.begin(), cell.end(), ',', '.');
  return parse_number(cell);
}

/// Whether a cell holds words, rather than a number, a damaged one or the mark of a missing one.
bool is_text(const std::string& cell) {
  for (const std::string_view mark : {"NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"}) {
    if (cell == mark) return false;
  }
  const bool is_spreadsheet_error = cell.starts_with('#') && cell.ends_with('!');
  const bool has_letter =
      std::any_of(cell.begin(), cell.end(), [](unsigned char c) { return std::isalpha(c) != 0; });
  const bool has_digit = cell.find_first_of("0123456789") != std::string::npos;
  return !parse_cell(cell) && !is_spreadsheet_error && (has_letter || !has_digit);
}

/// A title or the columns' names.
bool is_heading(const Row& row, char separator, std::size_t columns) {
  if (std::all_of(row.cells.begin(), row.cells.end(), is_text)) return true;
  // Where spaces separate, they also part the words of a title such as "Run 2".
  return separator == ' ' && row.cells.size() != columns && is_text(row.cells.front());
}

std::vector<Row> data_rows(const std::vector<Line>& lines, char separator) {
  std::vector<Row> rows;
  const std::size_t columns = lines.empty() ? 0 : split_cells(lines.back().text, separator).size();
  for (const Line& line : lines) {
    Row row{line.number, split_cells(line.text, separator)};
    if (!rows.empty() || !is_heading(row, separator, columns)) rows.push_back(std::move(row));
  }
  return rows;
}

/// "1,234" could be a thousand and more; "0,234" and "1,23" could not.
bool could_group_thousands(std::string_view cell) {
  cell = trimmed(cell, "+-");
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && !cell.starts_with('0');
}

/// A comma in a number is read as a decimal comma, so nothing may suggest another meaning.
void check_decimal_commas(const std::vector<Row>& rows, char separator) {
  std::optional<std::pair<int, std::string>> first_with_comma;
  bool has_point = false;
  bool is_surely_decimal = separator == ';';
  for (const Row& row : rows) {
    for (const std::string& cell : row.cells) {
      has_point = has_point || cell.find('.') != std::string::npos;
      if (cell.find(',') == std::string::npos) continue;
      if (!first_with_comma) first_with_comma = {row.line, cell};
      is_surely_decimal = is_surely_decimal || !could_group_thousands(cell);
    }
  }
  if (first_with_comma && (has_point || !is_surely_decimal)) {
    throw UserError("line {}: cannot tell whether the comma in \"{}\" marks decimals or thousands",
                    first_with_comma->first, first_with_comma->second)
        .with_hint("save the numbers with a decimal point and without thousands separators");
  }
}

Number number_at(const Row& row, std::size_t column) {
  const std::string& cell = row.cells[column];
  if (const std::optional<Number> number = parse_cell(cell)) return *number;
  if (cell.empty()) {
    throw UserError("line {}: column {} is empty", row.line, column + 1)
        .with_hint("fill every cell, with nan for a missing value, and save no index column");
  }
  throw UserError("line {}: column {} holds \"{:.40}\", which is not a number", row.line,
                  column + 1, cell)
      .with_hint("below its heading, the table must hold only the input's numbers");
}

}  // namespace

Tensor decode_csv(std::string_view bytes, const DeclaredInput& input) {
  const std::string text = decode_text(bytes);
  const std::vector<Line> lines = lines_with_content(text);
  const char separator = lines.empty() ? ',' : find_separator(lines);
  const std::vector<Row> rows = data_rows(lines, separator);
  if (rows.empty()) {
    throw UserError("it holds no numbers").with_hint("write one sample on each line: 1.5,2,3");
  }

  const std::size_t columns = rows.front().cells.size();
  std::vector<Number> numbers;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) numbers.push_back(number_at(row, i));
    if (row.cells.size() != columns) {
      throw UserError("line {} has a length of {}, but line {} has a length of {}", row.line,
                      row.cells.size(), rows.front().line, columns)
          .with_hint("give every row the same number of values");
    }
  }
  check_decimal_commas(rows, separator);
  const Extents extents = {std::ssize(rows), static_cast<std::int64_t>(columns)};
  return lay_out_rows(to_tensor(numbers, extents, input.dtype), input);
}

}  // namespace hardtack
