#pragma once

#include <filesystem>
#include <vector>

namespace hardtack {

/// What the user asks of a build for a GPU.
struct CudaOptions {
  std::filesystem::path toolkit;  ///< --cuda; empty to look for one.
  std::vector<int> capabilities;  ///< --cuda-arch, oldest first; empty for the target's own.
};

}  // namespace hardtack
