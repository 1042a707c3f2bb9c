// What a build does about container images, beyond each target's own package.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/build.h"
#include "driver/target_build.h"
#include "package/oci/index.h"

namespace hardtack {

class BuildImages {
 public:
  /// `cached` has the packages of each target, and must outlive this. There may be no image among
  /// them. Throws UserError, before anything is written, if the index could not be.
  BuildImages(std::span<const BuildOptions> targets,
              std::span<const std::vector<CachedPackages>> cached, std::filesystem::path out);

  /// The image of the target with this number.
  std::optional<BuiltImage> of_target(std::size_t number) const;

  /// Once the BUILT folders are written: gives the index that it makes, if the images allow one.
  std::optional<BuiltImage> update_indices() const;

 private:
  std::filesystem::path out_;
  std::vector<std::string> folders_;
  std::string name_;
  std::string reference_;
  std::vector<oci::IndexMember> members_;  ///< One for each target, or none.
  std::vector<std::string> notices_;
  bool has_index_ = false;
};

}  // namespace hardtack
