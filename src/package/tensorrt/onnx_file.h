#pragma once

#include <filesystem>
#include <span>

#include "import/import.h"
#include "package/tensorrt/plugin.h"

namespace hardtack::tensorrt {

/// Writes a model of one node, for a plugin that is a whole model.
void write_lone_node(const Plugin& plugin, const std::filesystem::path& file);

/// Writes `original` with a node in the place of each piece, and without what is then unused. All
/// else is copied as it is. External data goes into FILE.data, FILE.data.1 and so on.
void write_with_plugins(const std::filesystem::path& original, std::span<const FixedInput> fixed,
                        std::span<const Plugin> plugins, const std::filesystem::path& file);

}  // namespace hardtack::tensorrt
