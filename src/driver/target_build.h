// The second stage of a build: the packages of some models, for one target.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/build.h"
#include "driver/model_build.h"
#include "package/tensorrt/installation.h"

namespace hardtack {

/// A BUILT folder in the cache.
struct CachedPackages {
  CacheFolder folder;
  std::vector<std::string> models;
  bool was_there = true;
};

class TargetBuild {
 public:
  /// Refuses at once what can be refused without compiling a model.
  TargetBuild(std::span<const ModelSource> sources, const BuildOptions& options);

  /// Finds or makes the packages. A model is compiled once at most, and only if one that holds it
  /// is missing.
  std::vector<CachedPackages> run(std::span<const HashedModel> models, const StepReporter& report);

  bool can_separate_weights() const;

 private:
  /// What one entry of the cache holds.
  struct Group {
    std::string name;
    std::span<const HashedModel> models;
    std::vector<PackageKind> kinds;
  };

  std::vector<Group> groups(std::span<const HashedModel> models) const;
  CacheKey key(const Group& group) const;
  const ModelFiles& files_of(const HashedModel& model, const StepReporter& report);
  void make(const Group& group, const std::filesystem::path& out, const StepReporter& report);

  const BuildOptions& options_;
  Target target_;  ///< As the flags that are the same for all the models change it.
  std::vector<PackageKind> kinds_;
  std::string joint_name_;
  Cache cache_;
  std::optional<tensorrt::Installation> tensorrt_;  ///< If a plugin is to be compiled here.
  std::unique_ptr<Toolchain> toolchain_;            ///< Null unless a kind needs a compiler.
  std::vector<CacheFolder> scratch_;
  std::map<std::string, ModelFiles> compiled_;
};

}  // namespace hardtack
