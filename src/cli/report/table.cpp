#include "cli/report/table.h"

#include <algorithm>

#include "support/text.h"

namespace hardtack::cli {
namespace {

std::size_t character_count(std::string_view utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

void Table::add(const std::vector<std::string>& cells) {
  std::vector<std::string>& row = rows_.emplace_back(alignments_.size());
  for (std::size_t column = 0; column < cells.size(); ++column) {
    row.at(column) = printable(cells[column]);
  }
}

std::string Table::text(std::string_view indent) const {
  std::vector<std::size_t> widths(alignments_.size());
  for (const std::vector<std::string>& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], character_count(row[column]));
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string padding(widths[column] - character_count(row[column]), ' ');
      line += alignments_[column] == '<' ? row[column] + padding : padding + row[column];
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace hardtack::cli
