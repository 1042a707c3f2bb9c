// Columns, for reading on a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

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

}  // namespace hardtack::cli
