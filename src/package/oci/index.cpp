#include "package/oci/index.h"

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>

#include "package/staging.h"
#include "support/error.h"
#include "support/files.h"
#include "support/folder_lock.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack::oci {
namespace {

namespace fs = std::filesystem;

FolderLock take_turn(const fs::path& out) {
  std::optional<FolderLock> lock = FolderLock::take(out, FolderLock::exclusive);
  if (!lock) throw_file_error("open", out, errno);
  return std::move(*lock);
}

/// Empty unless the layout is an index of ours.
Origins origins_of(const fs::path& layout) {
  return read_layout(layout).value_or(LayoutContents()).origins;
}

/// Relative to `out`.
std::set<std::string> files_of_index(const fs::path& out, const std::string& name) {
  const fs::path layout = name + layout_suffix;
  std::set<std::string> paths = {name + kubernetes_suffix, name + kserve_suffix,
                                 layout / "index.json", layout / "oci-layout"};
  for (const fs::path& blob : files_under(out / layout / "blobs"))
    paths.insert(layout / "blobs" / blob);
  return paths;
}

bool is_outdated(const fs::path& layout, std::span<const std::string> folders) {
  const Origins origins = origins_of(layout);
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    const auto origin = origins.find(folder);
    if (origin == origins.end()) return false;
    const auto now = read_layout(layout.parent_path() / folder / layout.filename());
    return !now || now->top.digest != origin->second;
  });
}

}  // namespace

void check_room_for_index(const fs::path& out, const std::string& name) {
  const fs::path layout = out / (name + layout_suffix);
  std::error_code ignored;
  const bool is_file = fs::exists(layout, ignored) && !fs::is_directory(layout, ignored);
  const bool is_foreign = fs::exists(layout / "index.json", ignored) && origins_of(layout).empty();
  if (!is_file && !is_foreign) return;
  throw UserError("{} is damaged, or is not an index of hardtack's", printable(layout.string()))
      .with_hint("remove it and build again, or use another -o");
}

Workload install_index(std::span<const IndexMember> members, const std::string& name,
                       const std::string& reference, const fs::path& out) {
  const fs::path layout = name + layout_suffix;
  Workload workload = {.name = name, .reference = reference, .resources = members[0].resources};
  std::vector<Image> images;
  Origins origins;
  std::map<std::string, fs::path> arriving;
  for (const IndexMember& member : members) {
    origins[member.folder] = member.image.manifest.digest;
    if (std::ranges::count(workload.platforms, member.image.platform) > 0) continue;
    images.push_back(member.image);
    workload.platforms.push_back(member.image.platform);
    workload.resources = enough_for_both(workload.resources, member.resources);
    for (const fs::path& blob : files_under(member.layout / "blobs"))
      arriving[layout / "blobs" / blob] = member.layout / "blobs" / blob;
  }
  const TempFolder made;
  workload.digest = write_index(images, origins, made.path() / layout).digest;
  write_cluster_files(workload, made.path());
  for (const fs::path& file : files_under(made.path())) arriving[file] = made.path() / file;

  const FolderLock lock = take_turn(out);
  Staging staging(out);
  // By their names, the blobs arrive before the index.json that leads to them.
  for (const auto& [path, source] : arriving) staging.copy(source, path);
  staging.commit(files_of_index(out, name));
  return workload;
}

void remove_outdated_indices(std::span<const std::string> folders, const fs::path& out) {
  std::vector<fs::path> layouts;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(out, ignored)) {
    if (entry.path().extension() == layout_suffix) layouts.push_back(entry);
  }
  for (const fs::path& layout : layouts) {
    const FolderLock lock = take_turn(out);
    if (!is_outdated(layout, folders)) continue;
    Staging(out).commit(files_of_index(out, layout.stem()));
    note(
        fmt::format("This build outdates the index {}, so that is removed. To make it again, build "
                    "all its targets in one command.",
                    printable(layout.string())));
  }
}

}  // namespace hardtack::oci
