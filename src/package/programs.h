// The two generic programs, linked with the models of a package.
#pragma once

#include <filesystem>
#include <vector>

#include "package/package.h"

namespace hardtack {

enum class Program {
  executable,  ///< runtime/program, which takes one model.
  server,      ///< runtime/server, which takes them all.
};

/// Separate weights go beside `file`, in NAME.weights.
/// Throws EnvironmentError for a server if hardtack was built without its parsers.
void link_program(const PackageInput& input, Program program, Linkage linkage,
                  const std::filesystem::path& file);

/// Writes the licences of the libraries that are in a server into `folder`.
void write_server_licences(const PackageInput& input, const std::filesystem::path& folder);

std::vector<ManifestModel> descriptions_of(const PackageInput& input);

}  // namespace hardtack
