#pragma once

#include <filesystem>
#include <span>

namespace hardtack {

/// Copies the models of the BUILT folders `sources`, all for one target, into the BUILT folder
/// `destination`. Models there of the same names are replaced, files and all; the others stay.
///
/// Every file is copied before any takes its place, so a failure leaves the folder as it was.
/// Processes that install into one folder take turns.
void install(std::span<const std::filesystem::path> sources,
             const std::filesystem::path& destination);

}  // namespace hardtack
