// The kernels that programs have, and the rules for launching them.
#include <climits>
#include <map>
#include <vector>

#include "machine.h"

namespace standin {
namespace {

constexpr size_t kMostParameterBytes = 4096;

std::map<const void*, Kernel> kernels;

cudaError_t check_runs_here(const void* function) {
  const auto found = kernels.find(function);
  if (found == kernels.end()) return cudaErrorInvalidDeviceFunction;
  return found->second.capability > capability() ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

std::vector<std::vector<char>> copy_arguments(const Kernel& kernel, void** arguments) {
  std::vector<std::vector<char>> copies;
  size_t total = 0;
  for (const size_t* bytes = kernel.parameter_bytes; *bytes; ++bytes) {
    const char* argument = static_cast<const char*>(*arguments++);
    copies.emplace_back(argument, argument + *bytes);
    total += *bytes;
  }
  if (total > kMostParameterBytes) fail("%s has %zu bytes of parameters", kernel.name, total);
  return copies;
}

}  // namespace

void enrol(const Kernel& kernel) {
  kernels[reinterpret_cast<const void*>(kernel.function)] = kernel;
  set_default_capability(kernel.capability);
}

}  // namespace standin

using namespace standin;

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return api([&] {
    if (const cudaError_t error = check_runs_here(function)) return error;
    const Kernel& kernel = kernels.at(function);
    *attributes = {kernel.most_threads, kernel.capability, capability()};
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return api([&] {
    if (const cudaError_t error = check_runs_here(function)) return error;
    const Kernel& kernel = kernels.at(function);
    if (grid.y != 1 || grid.z != 1 || block.y != 1 || block.z != 1 || shared_bytes != 0) {
      fail("%s needs one-dimensional grids and blocks, and static shared memory", kernel.name);
    }
    if (grid.x == 0 || grid.x > INT_MAX || block.x == 0 || block.x > kMostThreads ||
        static_cast<int>(block.x) > kernel.most_threads) {
      fail("%s cannot be launched as %u blocks of %u threads", kernel.name, grid.x, block.x);
    }
    ++counts.launches;
    return enqueue(stream, [=, copies = copy_arguments(kernel, arguments)]() mutable {
      std::vector<void*> pointers;
      pointers.reserve(copies.size());
      for (std::vector<char>& copy : copies) pointers.push_back(copy.data());
      ++counts.kernels;
      run_grid(kernel, grid.x, block.x, pointers.data());
    });
  });
}
