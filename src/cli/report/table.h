// Columns and quantities, for reading on a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/units.h"

namespace hardtack::cli {

class Table {
 public:
  /// Has one character for each column: '<' aligns it left, and '>' right.
  explicit Table(std::string_view alignments) : alignments_(alignments) {}

  /// Cells may be untrusted text, and those at the end may be left out.
  void add(const std::vector<std::string>& cells);

  std::string text(std::string_view indent = "") const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

std::string counted(std::int64_t count, std::string_view noun);  ///< "1 step", "2 steps"

/// A fused step may come from dozens of nodes, which do not fit a cell.
std::string describe_nodes(const std::vector<std::string>& nodes);

}  // namespace hardtack::cli
