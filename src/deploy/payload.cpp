#include "deploy/payload.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/error.h"
#include "support/sha256.h"
#include "support/shell.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view how_to_build =
    "run `hardtack build MODEL -t TARGET --emit server`, and deploy dist/TARGET";

bool has_manifest(const fs::path& folder) {
  std::error_code unreadable;
  return fs::is_regular_file(folder / manifest_file, unreadable);
}

fs::path only_target_folder(const fs::path& path) {
  std::vector<std::string> folders;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, no_folder)) {
    if (has_manifest(entry.path())) folders.push_back(entry.path().string());
  }
  if (folders.size() == 1) return folders.front();
  if (folders.empty()) {
    throw UserError("{} is not a built model", printable(path.string()))
        .with_hint("{}", how_to_build);
  }
  std::ranges::sort(folders);
  throw UserError("{} holds builds for several targets", printable(path.string()))
      .with_hint("choose one: {}", printable(fmt::to_string(fmt::join(folders, ", "))));
}

std::string program_of(const ManifestPackage& package) {
  return package.kind == "server" ? package.name + "-server" : package.name;
}

bool holds(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

/// `file` is the program that was named, if one was.
const ManifestPackage& choose_package(const Manifest& manifest, const fs::path& folder,
                                      const std::string& name, const std::string& file) {
  for (const std::string_view kind : {"server", "exe"}) {
    std::vector<std::string> programs;
    const ManifestPackage* found = nullptr;
    for (const ManifestPackage& package : manifest.packages) {
      const std::string program = program_of(package);
      if (package.kind != kind || !holds(package.files, program)) continue;
      if (!file.empty() && file != program) continue;
      if (package.name == name) return package;
      if (!name.empty() && !holds(package.models, name)) continue;
      programs.push_back(program);
      found = &package;
    }
    if (programs.size() > 1) {
      throw UserError("{} holds several programs: {}", printable(folder.string()),
                      printable(fmt::to_string(fmt::join(programs, ", "))))
          .with_hint("choose one, as in {}", printable((folder / programs.front()).string()));
    }
    if (found != nullptr) return *found;
  }
  const std::string wanted = file.empty() ? name : file;
  throw UserError("{} has no server or executable for Linux{}", printable(folder.string()),
                  wanted.empty() ? "" : " called " + printable(wanted))
      .with_hint("{}", how_to_build);
}

bool is_hash(const std::string& text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Names and hashes go into scripts and paths, and a manifest is only a file that someone gave us.
ManifestFile describe_file(const Payload& payload, const std::string& path) {
  for (const ManifestModel& model : payload.models) {
    const auto file = std::ranges::find(model.files, path, &ManifestFile::path);
    if (file != model.files.end() && is_plain_name(path) && is_hash(file->sha256)) return *file;
  }
  throw UserError("the manifest of {} is wrong about {}", printable(payload.folder.string()),
                  printable(path))
      .with_hint("delete the folder, and build it again");
}

}  // namespace

bool is_plain_name(std::string_view name) {
  return is_plain_operand(name, "_-.") && !name.starts_with('.');
}

std::vector<ManifestFile> Payload::files() const {
  std::vector<ManifestFile> all = {program};
  if (weights) all.push_back(*weights);
  return all;
}

Payload find_payload(const fs::path& path, const std::string& name) {
  std::error_code unreadable;
  const fs::path parent = path.has_parent_path() ? path.parent_path() : ".";
  const bool is_program = fs::is_regular_file(path, unreadable) && has_manifest(parent);
  const fs::path folder = is_program           ? parent
                          : has_manifest(path) ? path
                                               : only_target_folder(path);
  const Manifest manifest = read_manifest(folder);
  const ManifestPackage& package =
      choose_package(manifest, folder, name, is_program ? path.filename().string() : "");

  Payload payload{.folder = folder,
                  .target = manifest.target,
                  .name = package.name,
                  .is_server = package.kind == "server"};
  for (const ManifestModel& model : manifest.models) {
    if (holds(package.models, model.name)) payload.models.push_back(model);
  }
  payload.program = describe_file(payload, program_of(package));
  for (const std::string& file : package.files) {
    if (file.ends_with(".weights")) payload.weights = describe_file(payload, file);
  }
  return payload;
}

void check_hashes(const Payload& payload) {
  for (const ManifestFile& file : payload.files()) {
    const fs::path path = payload.folder / file.path;
    if (sha256_of_file(path) == file.sha256) continue;
    throw UserError("{} is not the file that was built: its hash differs from the manifest's",
                    printable(path.string()))
        .with_hint("build it again");
  }
}

}  // namespace hardtack
