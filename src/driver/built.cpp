#include "driver/built.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "import/model_path.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "target/target.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

bool has_manifest(const fs::path& folder) {
  std::error_code ignored;
  return fs::is_regular_file(folder / manifest_file, ignored);
}

bool has_target_folders(const fs::path& folder) {
  std::error_code no_folder;
  return std::ranges::any_of(fs::directory_iterator(folder, no_folder), has_manifest);
}

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

/// A WebAssembly module is only read, so it needs no permission to be executed.
bool can_run(const fs::path& path) {
  std::error_code unreadable;
  if (path.extension() == ".wasm") return fs::is_regular_file(path, unreadable);
  return !path.has_extension() && is_executable(path);
}

/// DIR/TARGET/NAME stands for a model even where no file has that name, as on a microcontroller.
bool names_built_model(const fs::path& path) {
  std::error_code unreadable;
  const bool is_only_a_name =
      path.has_parent_path() && !path.has_extension() && !fs::exists(path, unreadable);
  return (is_only_a_name || can_run(path)) && has_manifest(folder_of(path));
}

/// A folder is called what its builder called the target.
std::vector<std::string> names_of(std::string_view target) {
  std::vector<std::string> names = {std::string(target)};
  for (const Target& row : all_targets()) {
    if (row.alias == target) names.push_back(row.name);
    if (row.name == target && !row.alias.empty()) names.emplace_back(row.alias);
  }
  return names;
}

Built choose_model(const fs::path& folder, std::string_view name) {
  const Manifest manifest = read_manifest(folder);
  std::vector<std::string_view> names;
  for (const ManifestModel& model : manifest.models) {
    if (name.empty() ? manifest.models.size() == 1 : model.name == name) {
      return {.folder = folder, .target = manifest.target, .model = model};
    }
    names.emplace_back(model.name);
  }
  const std::string shown = printable(folder.string());
  if (names.empty()) throw UserError("{} holds no model", shown).with_hint("build one there");
  if (!name.empty()) {
    throw UserError("{} holds no model called '{}'", shown, printable(name))
        .with_hint("it holds: {}", fmt::join(names, ", "));
  }
  throw UserError("{} holds several models: {}", shown, fmt::join(names, ", "))
      .with_hint("choose one, as in {}", printable((folder / names[0]).string()));
}

}  // namespace

fs::path Built::executable() const {
  const auto file = std::ranges::find_if(model.files, [&](const ManifestFile& candidate) {
    return candidate.path == model.name || candidate.path == model.name + ".wasm";
  });
  if (file == model.files.end()) {
    throw UserError("{} has no executable of {}", printable(folder.string()), model.name)
        .with_hint("build it with --emit exe");
  }
  fs::path path = fs::absolute(folder) / file->path;
  if (!can_run(path)) {
    throw UserError("{} is missing, or may not be executed", printable(path.string()))
        .with_hint("build it again");
  }
  return path;
}

bool is_built(const fs::path& path) {
  // What is built from a Paddle model may well lie in that model's folder.
  return (has_manifest(path) || has_target_folders(path) || names_built_model(path)) &&
         !is_paddle_model(path);
}

Built open_built(const fs::path& path, std::string_view name, std::string_view target) {
  if (has_manifest(path)) return choose_model(path, name);
  for (const std::string& folder : names_of(target)) {
    if (has_manifest(path / folder)) return choose_model(path / folder, name);
  }
  if (names_built_model(path)) return choose_model(folder_of(path), path.stem().string());
  throw UserError("{} holds no build for {}", printable(path.string()), printable(target))
      .with_hint("give a folder that `hardtack build` made, such as dist/host");
}

}  // namespace hardtack
