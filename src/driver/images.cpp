#include "driver/images.h"

#include <algorithm>

#include "package/oci/names.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

/// The target that runs on every processor of a platform.
Target family_of(const oci::ImagePlatform& platform) {
  for (const Target& target : all_targets()) {
    if (target.name.starts_with("linux-") && oci::platform_of(target) == platform) return target;
  }
  HT_UNREACHABLE();
}

std::optional<std::string> notice_of_exact_processor(const Target& target) {
  const oci::ImagePlatform platform = oci::platform_of(target);
  const Target family = family_of(platform);
  if (family.cpu == target.cpu) return std::nullopt;
  return printable(
      fmt::format("The image for {} is for one processor ({}), and a cluster cannot tell that from "
                  "other {}. For them all, use -t {}.",
                  target.name, target.cpu, to_string(platform), family.name));
}

std::optional<std::string> notice_of_rivals(std::span<const oci::IndexMember> members) {
  for (const oci::IndexMember& later : members) {
    const oci::ImagePlatform& platform = later.image.platform;
    const oci::IndexMember& first = *std::ranges::find(
        members, platform, [](const oci::IndexMember& member) { return member.image.platform; });
    if (first.image.manifest.digest == later.image.manifest.digest) continue;
    return fmt::format(
        "No index of these images is written, since {} and {} are both {}. For an index, build "
        "only one target for that platform, such as {}.",
        first.folder, later.folder, to_string(platform), family_of(platform).name);
  }
  return std::nullopt;
}

}  // namespace

BuildImages::BuildImages(std::span<const BuildOptions> targets,
                         std::span<const std::vector<CachedPackages>> cached, fs::path out)
    : out_(std::move(out)) {
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Target& target = targets[i].target;
    folders_.push_back(targets[i].folder_name());
    if (std::ranges::count(targets[i].kinds, "oci") == 0) continue;
    const fs::path& entry = cached[i].back().folder.path;  // That of all the models together.
    const Manifest manifest = read_manifest(entry);
    name_ = std::ranges::find(manifest.packages, "oci", &ManifestPackage::kind)->name;
    reference_ = oci::image_reference(targets[i].image, name_);
    const fs::path layout = entry / (name_ + oci::layout_suffix);
    const std::optional<oci::LayoutContents> contents = oci::read_layout(layout);
    HT_ASSERT(contents.has_value());
    members_.push_back({.image = {contents->top, oci::platform_of(target)},
                        .layout = layout,
                        .folder = folders_.back(),
                        .resources = oci::resources_for(manifest.models)});
    if (const auto notice = notice_of_exact_processor(target)) notices_.push_back(*notice);
  }
  HT_ASSERT(members_.empty() || members_.size() == targets.size());
  const std::optional<std::string> rivals = notice_of_rivals(members_);
  if (rivals) notices_.push_back(*rivals);
  has_index_ = members_.size() > 1 && !rivals;
  if (has_index_) oci::check_room_for_index(out_, name_);
}

std::optional<BuiltImage> BuildImages::of_target(std::size_t number) const {
  if (members_.empty()) return std::nullopt;
  const oci::IndexMember& member = members_[number];
  return BuiltImage{.layout = out_ / member.folder / member.layout.filename(),
                    .reference = reference_,
                    .digest = member.image.manifest.digest,
                    .platforms = {to_string(member.image.platform)}};
}

std::optional<BuiltImage> BuildImages::update_indices() const {
  std::ranges::for_each(notices_, note);
  std::optional<BuiltImage> index;
  if (has_index_) {
    const oci::Workload workload = oci::install_index(members_, name_, reference_, out_);
    index = {.layout = out_ / (name_ + oci::layout_suffix),
             .reference = reference_,
             .digest = workload.digest};
    for (const oci::ImagePlatform& platform : workload.platforms)
      index->platforms.push_back(to_string(platform));
  }
  oci::remove_outdated_indices(folders_, out_);
  return index;
}

}  // namespace hardtack
