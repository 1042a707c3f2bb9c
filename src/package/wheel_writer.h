// What all wheels share: the models' library, the Python that calls it, the tags and the metadata.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "package/package.h"

namespace hardtack {

struct Wheel {
  std::string distribution;  ///< What pip calls it.
  /// Normalised, perhaps with a local label. A hash of the content is added to the label, since pip
  /// keeps what is installed if the version is the same.
  std::string version;
  std::string summary;                    ///< One line.
  std::string description;                ///< Markdown.
  std::vector<std::string> requirements;  ///< Besides NumPy.

  /// The Python package that gets _library.so, _runtime/ and _models.py. That defines MODELS, a
  /// Models of runtime/python/wheel.py.
  std::string package;
  /// The folders of runtime/python that _runtime/ needs besides its own files.
  std::vector<std::string> runtime_folders;
  std::map<std::string, std::string> files;  ///< Texts, by their paths in site-packages.

  /// Adds the Python files under a folder of runtime/ to `files`, under the folder `to`.
  void add_from_runtime(std::string_view folder, std::string_view to);
};

/// Writes one .whl into the folder `out`.
void write_wheel(Wheel wheel, const PackageInput& input, const std::filesystem::path& out);

}  // namespace hardtack
