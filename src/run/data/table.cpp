#include "run/data/table.h"

#include <algorithm>
#include <span>

#include "run/data/cells.h"

namespace hardtack {
namespace {

struct Line {
  int number = 0;
  std::string_view text;
};

std::string_view trimmed(std::string_view text, std::string_view blanks = " \t") {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

/// As a spreadsheet saves an empty row. A lone "" is different: pandas writes a missing value so.
bool has_only_separators(std::string_view line) {
  return line != "\"\"" && trimmed(line, " \t,;|\"").empty();
}

/// Without comments, blank lines, and the lines of only separators that end a sheet.
std::vector<Line> lines_with_content(std::string_view text) {
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    const std::string_view content = trimmed(line, " \t,;|\"");
    // A spreadsheet's #DIV/0! is no comment.
    const bool is_comment = content == "#" || content.starts_with("# ");
    if (!trimmed(line, " \x1a").empty() && !is_comment) lines.push_back({number, line});
  }
  while (!lines.empty() && has_only_separators(lines.back().text)) lines.pop_back();
  return lines;
}

/// Judged by the last line, because the first may be a title. A comma comes late in the list,
/// because beside any other separator it is a decimal comma.
char find_separator(std::span<const Line> lines) {
  const std::string_view last = trimmed(lines.back().text);
  for (const std::string_view separator : {";", "|", ",\t", "\t", ",", " "}) {
    if (last.find(separator) != std::string_view::npos) return separator.front();
  }
  return ',';
}

TableRow split_row(const Line& line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line.text) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c != separator || quoted) {
      cells.back() += c;
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  const std::size_t width = cells.size();
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return {line.number, std::move(cells), separator == ' ' ? 0 : width};
}

bool has_label(const TableRow& row) { return std::ranges::any_of(row.cells, is_label); }

bool is_title(const TableRow& row, std::size_t columns) {
  // It may have a number in it, as in "Run,2".
  return are_names(row.cells, columns) || (row.cells.size() != columns && is_label(row.cells[0]));
}

/// Whether it is data even if the columns' names follow, which "Samples,100" or "2024" are not.
bool is_surely_data(const TableRow& row, std::span<const TableRow> rows) {
  const std::size_t columns = rows.back().cells.size();
  if (row.cells.empty() || are_names(row.cells, columns)) return false;
  if (has_label(row)) return row.cells.size() == columns && has_label(rows.back());
  return &row != &rows.front() || row.cells.size() > 1 || columns == 1;
}

/// How many rows stand above the data.
std::size_t heading_length(std::span<const TableRow> rows) {
  const std::size_t columns = rows.back().cells.size();
  std::size_t length = 0;
  bool has_names = false;
  for (std::size_t at = 0; at < rows.size() && !is_surely_data(rows[at], rows); ++at) {
    const TableRow& row = rows[at];
    if (row.cells.size() == columns && are_names(row.cells, columns)) {
      has_names = true;
      length = at + 1;
    } else if (at == length) {
      const bool is_margin = !has_names && row.width > 1;
      if (row.cells.empty() ? is_margin : is_title(row, columns)) ++length;
    }
  }
  return length;
}

}  // namespace

Table split_table(std::string_view text) {
  const std::vector<Line> lines = lines_with_content(text);
  if (lines.empty()) return {};
  const std::string_view first = lines.front().text;
  const bool declares_separator = first.starts_with("sep=") && first.size() > 4;
  Table table{.separator = declares_separator ? first[4] : find_separator(lines)};
  for (const Line& line : std::span(lines).subspan(declares_separator ? 1 : 0)) {
    const bool is_blank = table.separator != '\t' && trimmed(line.text).empty();
    if (!is_blank) table.rows.push_back(split_row(line, table.separator));
  }
  if (table.rows.empty()) return table;
  const auto data = table.rows.begin() + static_cast<std::ptrdiff_t>(heading_length(table.rows));
  for (const TableRow& row : std::span(table.rows.begin(), data)) {
    if (!row.cells.empty()) table.heading = row;
  }
  table.rows.erase(table.rows.begin(), data);
  return table;
}

}  // namespace hardtack
