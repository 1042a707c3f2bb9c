#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "import/paddle/program.h"

namespace hardtack::paddle {

/// Where the files of a model are.
struct Location {
  std::filesystem::path graph;
  Format format = Format::legacy;
  /// It need not exist. If it is empty, each parameter has a file of its name beside the graph.
  std::filesystem::path parameters;

  /// The prefix of the files or, where that says nothing, their folder.
  std::string name() const;
};

/// Takes a model's folder, its prefix or either file, and gives nothing for any other path. Throws
/// UserError for a folder of several models, and for weights without a graph.
std::optional<Location> locate(const std::filesystem::path& path);

}  // namespace hardtack::paddle
