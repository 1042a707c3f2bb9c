// What a model's file says that its compiled form does not, for a package that stands in for a
// library which reads the file itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace hardtack {

/// An output of strings, which are compiled as positions among the labels, or of a sequence of
/// maps, which are compiled as rows with a column for each label.
struct LabelledOutput {
  std::string name;
  bool is_maps = false;
  // The labels are in one of these, or in neither if they could not be found.
  std::vector<std::string> texts;
  std::vector<std::int64_t> numbers;
};

struct FileDetails {
  /// The files of external data, by the location that the model gives.
  std::map<std::string, std::filesystem::path> data_files;
  std::vector<LabelledOutput> labelled_outputs;
  /// The shapes that outputs are declared to have, by name. An axis that is not fixed is negative.
  std::map<std::string, std::vector<std::int64_t>> output_shapes;
};

FileDetails file_details(const std::filesystem::path& model);

}  // namespace hardtack
