// The pipeline from a model's file to a BUILT folder.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "driver/built.h"
#include "driver/compiled_model.h"

namespace hardtack {

struct BuildOptions {
  Target target;
  std::vector<std::string> kinds = {"exe"};
  std::string cc;  ///< A C compiler and its arguments; empty for zig.
};

/// The KINDs that can be built.
std::vector<std::string_view> package_kinds();

/// Builds each model into `out`/TARGET, beside the other models that are there. The result is in
/// the order of `models`. It prints only progress and one-off notices: the caller reports on it.
std::vector<Built> build(const std::vector<ModelSource>& models, const BuildOptions& options,
                         const std::filesystem::path& out);

/// Builds a model in the cache and nowhere else. Its files last as long as the result does.
Built build_in_cache(const ModelSource& model, const BuildOptions& options);

}  // namespace hardtack
