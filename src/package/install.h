#pragma once

#include <filesystem>
#include <span>

#include "package/manifest.h"

namespace hardtack {

/// Copies the packages of the BUILT folders `sources`, all for one target, into the BUILT folder
/// `destination`, and describes them. Those that are there stay, as far as merge() allows.
///
/// Every file is copied before any takes its place, so a failure leaves the folder as it was.
/// Processes that install into one folder take turns.
Manifest install(std::span<const std::filesystem::path> sources,
                 const std::filesystem::path& destination);

}  // namespace hardtack
