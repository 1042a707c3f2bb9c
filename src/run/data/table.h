// Cuts the text of a CSV file into cells, and parts its heading from its data.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace hardtack {

struct TableRow {
  int line = 0;
  /// Without the empty ones at the end, which spreadsheets leave.
  std::vector<std::string> cells;
  /// With them.
  std::size_t width = 0;
};

struct Table {
  char separator = ',';
  /// The last line of the heading: the columns' names or a title. It has no cells if there is none.
  TableRow heading;
  /// Without blank lines and comments. A row that may stand for missing values has no cells.
  std::vector<TableRow> rows;
};

Table split_table(std::string_view text);

}  // namespace hardtack
