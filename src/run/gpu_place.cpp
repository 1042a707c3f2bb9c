#include "run/gpu_place.h"

#include <dlfcn.h>

#include <algorithm>
#include <iterator>

#include "run/program_runner.h"
#include "support/error.h"
#include "support/text.h"
#include "toolchain/cuda_toolkit.h"

namespace hardtack {
namespace {

// From NVIDIA's cuda.h.
constexpr int no_device = 100;
constexpr int capability_major = 75;
constexpr int capability_minor = 76;

[[noreturn]] void refuse_gpu(std::string_view reason) {
  throw EnvironmentError("this machine has no NVIDIA GPU to run on: {}", reason)
      .with_hint("see what `nvidia-smi` says, or use another machine: --on ssh://HOST");
}

template <typename... Arguments>
void call(void* driver, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(::dlsym(driver, name));
  if (function == nullptr) refuse_gpu(fmt::format("its driver has no {}", name));
  const int status = function(arguments...);
  if (status == no_device) refuse_gpu("its driver finds none");
  if (status != 0) refuse_gpu(fmt::format("its driver's {} fails with error {}", name, status));
}

/// Of the GPU that a program takes: the first that CUDA_VISIBLE_DEVICES leaves.
int capability_of_gpu() {
  void* driver = ::dlopen("libcuda.so.1", RTLD_NOW);  // It starts threads, and so stays loaded.
  if (driver == nullptr) refuse_gpu("no driver is installed");
  int device = 0;
  int major = 0;
  int minor = 0;
  call(driver, "cuInit", 0U);
  call(driver, "cuDeviceGet", &device, 0);
  call(driver, "cuDeviceGetAttribute", &major, capability_major, device);
  call(driver, "cuDeviceGetAttribute", &minor, capability_minor, device);
  return 10 * major + minor;
}

void check_board(const Target& target, const std::string& cc) {
  if (!target.gpu.is_jetson || this_machine_is_a_jetson() || !cc.empty()) return;
  throw EnvironmentError("this machine is not a Jetson")
      .with_hint("use the board with --on ssh://HOST, or another GPU with -t cuda");
}

void fit(BuildOptions& options) {
  Target& target = options.target;
  check_board(target, options.cc);
  options.kinds = {"exe"};
  target.architecture = find_target("cuda").architecture;
  if (!options.cc.empty()) return;

  // A GPU that is older than all gets code of its own.
  const int gpu = capability_of_gpu();
  std::vector<int>& capabilities = target.gpu.capabilities;
  const auto newer = std::ranges::upper_bound(capabilities, gpu);
  capabilities = {newer == capabilities.begin() ? gpu : *std::prev(newer)};
}

}  // namespace

Place gpu_place() {
  Place place = program_place({.name = this_machine}, launch_here());
  place.fit = fit;
  place.open = [open = place.open](const Built& built) {
    if (std::ranges::count(built.model.options.emit, "exe") == 0) {
      throw UserError("{} has no executable of {}", printable(built.folder.string()),
                      built.model.name)
          .with_hint(
              "build it with --emit exe; or have a machine compile the source and run it, "
              "with --on ssh://HOST");
    }
    check_board(find_target(built.target), built.model.options.cc);
    return open(built);
  };
  return place;
}

}  // namespace hardtack
