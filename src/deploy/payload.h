// What a BUILT folder has for a Linux machine: a server, or else an executable.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "package/manifest.h"

namespace hardtack {

struct Payload {
  std::filesystem::path folder;
  std::string target;
  std::string name;
  bool is_server = false;
  std::vector<ManifestModel> models;
  ManifestFile program;
  std::optional<ManifestFile> weights;  ///< If they are not in the program.

  std::vector<ManifestFile> files() const;
};

/// `path` is a target's folder, a program in it, or a folder of one target. `name` chooses among
/// several, and may be empty. Throws UserError if there is nothing that suits.
Payload find_payload(const std::filesystem::path& path, const std::string& name);

/// Throws UserError unless its files are those that the manifest describes.
void check_hashes(const Payload& payload);

/// Whether it can name a unit or a file, and needs no quoting in either a unit or a shell.
bool is_plain_name(std::string_view name);

}  // namespace hardtack
