// What a build says about itself in the manifest.
#pragma once

#include <filesystem>
#include <vector>

#include "backend/report.h"
#include "driver/build.h"
#include "package/manifest.h"

namespace hardtack {

/// All but `emit`. These key the cache, with the content of the files and the values that they
/// name.
ManifestOptions describe_options(const ModelSource& source, const BuildOptions& build);

/// Fills in the hash, the ports, the sizes and the steps.
ManifestModel describe_model(const Model& model, const Report& report);

std::vector<ManifestFile> describe_files(const std::filesystem::path& folder);

}  // namespace hardtack
