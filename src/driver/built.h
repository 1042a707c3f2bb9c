#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "package/manifest.h"

namespace hardtack {

/// A container image, or an index of several. Its files for a cluster lie beside it.
struct BuiltImage {
  std::filesystem::path layout;
  std::string reference;  ///< REPOSITORY:TAG, to which it is to be pushed.
  std::string digest;
  std::vector<std::string> platforms;
};

/// One model in a BUILT folder.
struct Built {
  std::filesystem::path folder;
  std::string target;
  ManifestModel model;
  bool from_cache = false;  ///< The build found it there, and neither imported nor compiled.
  std::shared_ptr<const void> lease;  ///< Keeps a folder in the cache from being evicted.
  // Only from build(): the image that it made of this model, and the index that holds that.
  std::optional<BuiltImage> image;
  std::optional<BuiltImage> index;

  /// Throws UserError if the model was not built as an executable, or the file is gone.
  std::filesystem::path executable() const;
};

/// Whether open_built() is the way to read `path`, rather than an importer.
bool is_built(const std::filesystem::path& path);

/// Opens DIR/TARGET, or DIR/TARGET/NAME, or a DIR that has a folder for `target`. Among several
/// models it takes the one called `name`; if none is named, UserError lists them.
Built open_built(const std::filesystem::path& path, std::string_view name = {},
                 std::string_view target = "host");

}  // namespace hardtack
