#pragma once

#include <filesystem>
#include <string>

namespace hardtack::oci {

/// Packs a folder as a gzipped tar, which depends only on its files' names, contents and right to
/// be executed. All belongs to root, and all may read it. Gives the SHA-256 of the plain tar.
std::string write_layer(const std::filesystem::path& root, const std::filesystem::path& archive);

}  // namespace hardtack::oci
