// The first stage of a build: one model becomes C, which is compiled, for one target.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "driver/model_source.h"
#include "package/package.h"

namespace hardtack {

/// A model as the cache knows it. Its files are hashed once, however many targets are built.
class HashedModel {
 public:
  explicit HashedModel(const ModelSource& source);

  const ModelSource& source() const { return source_; }
  const std::string& name() const { return name_; }
  /// Of its files, and of the values that --fix gives.
  const std::string& digest() const { return digest_; }
  std::uintmax_t bytes() const;

  /// Throws UserError if a file has changed since it was hashed.
  void check_unchanged() const;

 private:
  const ModelSource& source_;
  std::string name_;
  std::vector<std::filesystem::path> files_;
  std::string stamps_;
  std::string digest_;
};

using StepReporter = std::function<void(std::string_view activity)>;

/// What some kinds of package ask of a model.
struct ModelDemands {
  bool separate_weights = false;  ///< NAME.o is to have none.
  bool is_for_enclave = false;    ///< Every size is to have a bound.
};

/// Writes what packages are made from into `folder`.
ModelFiles build_model(const HashedModel& model, const Target& target, const Toolchain* toolchain,
                       bool is_for_bundle, const std::filesystem::path& folder,
                       const StepReporter& report, ModelDemands demands = {});

}  // namespace hardtack
