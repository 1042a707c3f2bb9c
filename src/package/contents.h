// Which packages a BUILT folder holds, as builds add to it.
#pragma once

#include <vector>

#include "package/manifest.h"

namespace hardtack {

/// Every file of every model, each once, in order of path.
std::vector<ManifestFile> all_files(const Manifest& manifest);

/// Gives each model the kinds of the packages that hold it, and their entries of `files`. A model
/// that none holds is taken out.
void derive_models_from_packages(Manifest& manifest, const std::vector<ManifestFile>& files);

/// Adds the models and packages of `added`. An earlier package goes, and is returned, if one of
/// its kind and name arrives, if it holds other code for one of those models, or if a file of its
/// own is overwritten with other content.
std::vector<ManifestPackage> merge(Manifest& manifest, const Manifest& added);

}  // namespace hardtack
