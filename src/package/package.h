// The KINDs of package. Each has a file of its own here, and a row in package.cpp.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "toolchain/cache.h"
#include "toolchain/toolchain.h"

namespace hardtack {

struct ModelFiles {
  std::string name;
  /// Holds NAME.c, NAME.h and NAME.c.weights, and NAME.o if there is a toolchain.
  std::filesystem::path folder;

  std::filesystem::path file(std::string_view suffix) const {
    return folder / (name + std::string(suffix));
  }
};

/// What packages are made from.
struct PackageInput {
  std::string name;                ///< Of the whole: with one model, that model's.
  std::vector<ModelFiles> models;  ///< All that the command builds.
  const Target* target = nullptr;
  const Toolchain* toolchain = nullptr;  ///< Null unless a kind needs a compiler.
  const Cache* cache = nullptr;
  std::filesystem::path scratch;  ///< For intermediate files.
};

struct PackageKind {
  std::string_view name;
  bool needs_compiler = true;
  /// Whether it can be made for this target. Null if it suits all.
  bool (*suits)(const Target& target) = nullptr;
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
