// C from runtime/ that is the same for every model, and so is compiled only once.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "package/package.h"

namespace hardtack {

struct RuntimeObjects {
  CacheFolder folder;  ///< Holds the headers too, for the code that differs from model to model.
  std::vector<std::filesystem::path> objects;
};

/// Compiles, or finds in the cache, the files that write_runtime_sources() gives for `prefixes`. A
/// main.c is left to the caller: it is the one file that is told which models it serves.
RuntimeObjects compile_runtime(const PackageInput& input, const std::vector<std::string>& prefixes,
                               const std::vector<std::string>& flags = {});

}  // namespace hardtack
