// The KINDs of package. Each has a file of its own here, and a row in package.cpp.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "toolchain/cache.h"
#include "toolchain/toolchain.h"

namespace hardtack {

/// What packages are made from.
struct PackageInput {
  std::string name;
  /// Holds NAME.c, NAME.h and NAME.c.weights, and NAME.o if there is a toolchain. A package may
  /// leave its intermediate files there.
  std::filesystem::path folder;
  const Toolchain* toolchain = nullptr;  ///< Null unless a kind needs a compiler.
  const Cache* cache = nullptr;

  std::filesystem::path file(std::string_view suffix) const {
    return folder / (name + std::string(suffix));
  }
};

struct PackageKind {
  std::string_view name;
  bool needs_compiler = true;
  /// Adds the package's files to the folder `out`.
  void (*make)(const PackageInput& input, const std::filesystem::path& out) = nullptr;
};

std::span<const PackageKind> all_package_kinds();

/// Throws UserError, listing the kinds, if there is none of this name.
const PackageKind& find_package_kind(std::string_view name);

void make_executable(const PackageInput& input, const std::filesystem::path& out);
void make_source(const PackageInput& input, const std::filesystem::path& out);
void make_static_library(const PackageInput& input, const std::filesystem::path& out);
void make_shared_library(const PackageInput& input, const std::filesystem::path& out);

}  // namespace hardtack
