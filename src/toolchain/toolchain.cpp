#include "toolchain/toolchain.h"

#include <utility>

#include "toolchain/c_toolchain.h"
#include "toolchain/nvcc.h"

namespace hardtack {

std::unique_ptr<Toolchain> make_toolchain(const Target& target, std::string_view command,
                                          const CudaOptions& cuda, Cache cache) {
  if (target.architecture.platform == Platform::cuda)
    return std::make_unique<Nvcc>(target, command, cuda, std::move(cache));
  return std::make_unique<CToolchain>(target, command, std::move(cache));
}

}  // namespace hardtack
