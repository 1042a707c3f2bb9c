// What a build can refuse without compiling a model. These throw UserError.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/build.h"
#include "package/package.h"

namespace hardtack {

/// Whether the options suit each other, the target and the kinds of package.
void check_build(std::span<const ModelSource> sources, const BuildOptions& options,
                 const std::vector<PackageKind>& kinds);

/// The name of the packages that hold all the models, whose own names must differ.
std::string joint_name(std::span<const ModelSource> sources, const std::string& given,
                       const std::vector<PackageKind>& kinds);

}  // namespace hardtack
