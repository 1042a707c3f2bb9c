#include "run/place.h"

#include <sys/auxv.h>

#include <algorithm>

#include "run/firmware_runner.h"
#include "run/gpu_place.h"
#include "run/program_runner.h"
#include "run/solana/places.h"
#include "run/wasmtime.h"
#include "support/error.h"

namespace hardtack {
namespace {

bool runs_natively(const Target& target) {
  const Target host = host_target();
  if (target.name == host.name) return true;
  return target.architecture.name == host.architecture.name &&
         (::getauxval(AT_HWCAP) & target.hwcap) == target.hwcap;
}

std::vector<Place> qemu_places(const Target& target) {
  const std::string name = fmt::format("qemu-{}", target.architecture.name);
  std::optional<std::filesystem::path> qemu = find_program(name);
  if (!qemu) qemu = find_program(name + "-static");
  if (!qemu) return {};
  std::vector<Place> places;
  for (const std::string_view cpu : target.emulated_cpus) {
    places.push_back(program_place({.name = fmt::format("{} -cpu {}", name, cpu), .emulated = true},
                                   launch_here({qemu->string(), "-cpu", std::string(cpu)})));
  }
  std::ranges::reverse(places);
  return places;
}

std::vector<Place> linux_places(const Target& target) {
  std::vector<Place> places = qemu_places(target);
  if (runs_natively(target)) {
    places.insert(places.begin(), program_place({.name = this_machine}, launch_here()));
  }
  if (!places.empty()) return places;
  throw EnvironmentError("cannot find qemu-{}, which runs code for {} on this machine",
                         target.architecture.name, target.name)
      .with_hint("install it with `sudo apt install qemu-user`, or use a device: --on ssh://HOST");
}

}  // namespace

BuildOptions Place::build_options(const Target& target, const std::string& cc) const {
  BuildOptions options{.target = target, .cc = cc};
  if (fit) fit(options);
  return options;
}

std::vector<Place> local_places(const Target& target) {
  switch (target.architecture.platform) {
    case Platform::linux_kernel: return linux_places(target);
    case Platform::wasi: return {wasmtime_place()};
    case Platform::bare_metal: return {firmware_place(target)};
    case Platform::solana: return {solana::vm_place()};
    case Platform::cuda: return {gpu_place()};
  }
  HT_UNREACHABLE();
}

}  // namespace hardtack
