// DIR/NAME.oci: the images that one command made for several targets, under one name.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "package/oci/image.h"
#include "package/oci/kubernetes.h"

namespace hardtack::oci {

struct IndexMember {
  Image image;
  std::filesystem::path layout;  ///< Where its blobs can be read.
  std::string folder;            ///< Its BUILT folder, within DIR.
  Resources resources;
};

/// Throws UserError if DIR/NAME.oci is something that install_index() did not make.
void check_room_for_index(const std::filesystem::path& out, const std::string& name);

/// Writes or replaces the index and its files for a cluster, and describes it. Members of one
/// platform must be the same image. A failure leaves what was there.
Workload install_index(std::span<const IndexMember> members, const std::string& name,
                       const std::string& reference, const std::filesystem::path& out);

/// Removes, with a notice, every index that has an image which one of these BUILT folders has just
/// lost. Mending it instead would have nodes serve different models under one name.
void remove_outdated_indices(std::span<const std::string> folders,
                             const std::filesystem::path& out);

}  // namespace hardtack::oci
