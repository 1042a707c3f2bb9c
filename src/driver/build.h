// The pipeline from models' files to BUILT folders. Any number of threads may use it at once.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "driver/built.h"
#include "driver/model_source.h"
#include "package/enclave/options.h"
#include "package/glow/options.h"

namespace hardtack {

struct BuildOptions {
  Target target;
  std::vector<std::string> kinds;  ///< Empty for the target's usual ones.
  std::string cc;  ///< A compiler and its arguments; empty for zig, or the usual nvcc.
  /// Of the packages that hold several models; empty to join the models' names.
  std::string name;
  /// What the user called the target, and so will look for; empty for the target's own name.
  std::string folder;
  /// The release that a wheel claims to be of the runtime that it stands in for. May be empty.
  std::string runtime_version;
  glow::BundleOptions bundle;
  std::vector<std::string> plugins;  ///< --plugin: the nodes that become TensorRT's plugins.
  std::string tensorrt;              ///< --tensorrt: its folder, "none", or empty to look for it.
  enclave::Options enclave;
  bool separate_weights = false;  ///< Whether programs read their weights from a file.
  std::string image;              ///< --image: a container image's reference, or empty.

  const std::string& folder_name() const { return folder.empty() ? target.name : folder; }
};

/// Builds the models into `out`/TARGET for each of the targets, beside the models that are there.
/// Targets are built in parallel, and nothing is written unless all succeed. Container images for
/// several targets are also joined in `out`/NAME.oci.
///
/// The result is in the order of `targets`, and then of `models`. It prints only progress and
/// one-off notices: the caller reports on it.
std::vector<Built> build(std::span<const ModelSource> models, std::span<const BuildOptions> targets,
                         const std::filesystem::path& out);

/// Builds a model in the cache and nowhere else. Its files last as long as the result does.
Built build_in_cache(const ModelSource& model, const BuildOptions& options);
/// The same for several targets, in parallel.
std::vector<Built> build_in_cache(const ModelSource& model, std::span<const BuildOptions> targets);

}  // namespace hardtack
