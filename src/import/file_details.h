// What a model's file says that its compiled form does not, for a package that stands in for a
// library which reads the file itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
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

/// An input or an output. Type and shape are those of each tensor that it holds.
struct DeclaredPort {
  struct Axis {
    std::int64_t size = -1;  ///< Negative if it is not fixed.
    std::string label;
  };

  std::string name;
  int element_type = 0;  ///< Numbered as in ONNX, where 0 is "undefined".
  bool is_sequence = false;
  bool is_optional = false;
  std::optional<std::vector<Axis>> shape;  ///< Absent if the file gives no rank.
};

struct FileDetails {
  /// The files of external data, by the location that the model gives.
  std::map<std::string, std::filesystem::path> data_files;
  std::vector<LabelledOutput> labelled_outputs;
  std::vector<DeclaredPort> inputs;  ///< Without those that have an initializer.
  std::vector<DeclaredPort> outputs;
  /// As in Model.
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<std::pair<std::string, std::string>> metadata;
};

FileDetails file_details(const std::filesystem::path& model);

}  // namespace hardtack
