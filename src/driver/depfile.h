#pragma once

#include <filesystem>
#include <span>

#include "driver/built.h"
#include "driver/model_source.h"

namespace hardtack {

/// Writes a rule for Make or Ninja: the manifest of each result depends on the files of the models.
void write_depfile(const std::filesystem::path& path, std::span<const Built> results,
                   std::span<const ModelSource> sources);

}  // namespace hardtack
