// The table of targets.
#include "target/target.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/error.h"
#include "support/suggest.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::int64_t kib = 1024;

constexpr Architecture x86_64 = {.name = "x86_64", .triple = "x86_64-linux-musl"};
constexpr Architecture aarch64 = {.name = "aarch64", .triple = "aarch64-linux-musl"};
constexpr Architecture arm = {.name = "arm",
                              .pointer_bytes = 4,
                              .triple = "arm-linux-musleabihf",
                              .oldest_cpu = "arm1176jzf_s"};
constexpr Architecture riscv64 = {.name = "riscv64", .triple = "riscv64-linux-musl"};
constexpr Architecture wasm32 = {.name = "wasm32",
                                 .platform = Platform::wasi,
                                 .pointer_bytes = 4,
                                 .triple = "wasm32-wasi",
                                 .oldest_cpu = "generic+simd128"};
constexpr Architecture thumb = {.name = "thumb",
                                .platform = Platform::bare_metal,
                                .pointer_bytes = 4,
                                .triple = "thumb-freestanding-eabihf",
                                .oldest_cpu = "cortex_m4+vfp4d16sp"};
constexpr Architecture bpf = {.name = "bpf",
                              .platform = Platform::solana,
                              .triple = "bpfel-freestanding",
                              .oldest_cpu = "v2"};

// Bits of AT_HWCAP, from Linux's asm/hwcap.h.
constexpr std::uint32_t arm_vfp3 = 1U << 13;
constexpr std::uint32_t arm_neon_vfp4_divide = 1U << 12 | 1U << 16 | 1U << 17;
constexpr std::uint32_t aarch64_atomics_half_dot = 1U << 8 | 1U << 10 | 1U << 20;

// Estimates from the width of each core's multipliers and the memory that boards pair it with.
constexpr Rates arm1176 = {.multiplications = 0.5, .weights = 0.1};
constexpr Rates one_lane = {.multiplications = 1, .weights = 0.3};
constexpr Rates four_lanes = {.multiplications = 4, .weights = 0.5};
constexpr Rates eight_lanes = {.multiplications = 8, .weights = 1.25};

Isa isa(std::string_view name) {
  const Isa* found = find_isa(name);
  HT_ASSERT(found != nullptr);
  return *found;
}

/// A family's tiles suit the caches of its commonest members.
std::vector<Target> families() {
  return {
      {.name = "linux-x86_64",
       .alias = "alpine",
       .cpu = "any x86-64",
       .architecture = x86_64,
       .emulated_cpus = {"qemu64", "Haswell"},
       .isa = isa("sse2"),
       .faster_isas = {isa("avx512_vnni"), isa("avx512"), isa("avx_vnni"), isa("avx2")},
       .l1_bytes = 32 * kib,
       .l2_bytes = 512 * kib},
      {.name = "linux-aarch64",
       .cpu = "any 64-bit Arm",
       .architecture = aarch64,
       .emulated_cpus = {"cortex-a53", "cortex-a76"},
       .isa = isa("neon"),
       .faster_isas = {isa("neon_dot")},
       .l1_bytes = 32 * kib,
       .l2_bytes = 512 * kib,
       .rates = eight_lanes},
      {.name = "linux-armv7",
       .cpu = "any ARMv7 with VFPv3",
       .architecture = arm,
       .zig_cpu = "generic+v7a+vfp3d16-neon-d32",
       .hwcap = arm_vfp3,
       .emulated_cpus = {"cortex-a9,neon=off", "cortex-a9"},
       .isa = isa("scalar"),
       .faster_isas = {isa("neon32")},
       .l1_bytes = 32 * kib,
       .l2_bytes = 256 * kib,
       .rates = four_lanes},
      {.name = "linux-armv6",
       .cpu = "any ARMv6 with VFPv2",
       .architecture = arm,
       .zig_cpu = "arm1176jzf_s",
       .emulated_cpus = {"arm1176"},
       .isa = isa("scalar"),
       .l1_bytes = 16 * kib,
       .l2_bytes = 128 * kib,
       .rates = arm1176},
      {.name = "linux-riscv64",
       .cpu = "any RV64GC",
       .architecture = riscv64,
       .emulated_cpus = {"sifive-u54"},
       .isa = isa("scalar"),
       .l1_bytes = 32 * kib,
       .l2_bytes = 512 * kib,
       .rates = one_lane},
  };
}

/// Where cores share a second-level cache, a row gives half of it.
std::vector<Target> raspberry_pis() {
  const auto like = [](Target row, std::string name, std::string cpu, std::int64_t l2_bytes) {
    row.name = std::move(name);
    row.cpu = std::move(cpu);
    row.l2_bytes = l2_bytes;
    row.rates = four_lanes;
    return row;
  };
  const auto with_512_mb = [](Target row) {
    row.optimize_size = true;
    return row;
  };
  const Target zero = {.name = "pi-zero",
                       .cpu = "ARM1176",
                       .architecture = arm,
                       .zig_cpu = "arm1176jzf_s",
                       .emulated_cpus = {"arm1176"},
                       .isa = isa("scalar"),
                       .l1_bytes = 16 * kib,
                       .l2_bytes = 128 * kib,
                       .rates = arm1176,
                       .optimize_size = true};
  const Target two = {.name = "pi2",
                      .cpu = "Cortex-A7",
                      .architecture = arm,
                      .zig_cpu = "cortex_a7",
                      .hwcap = arm_neon_vfp4_divide,
                      .emulated_cpus = {"cortex-a7"},
                      .isa = isa("neon32"),
                      .l1_bytes = 32 * kib,
                      .l2_bytes = 256 * kib,
                      .rates = one_lane};
  const Target three = {.name = "pi3",
                        .cpu = "Cortex-A53",
                        .architecture = aarch64,
                        .zig_cpu = "cortex_a53",
                        .emulated_cpus = {"cortex-a53"},
                        .isa = isa("neon"),
                        .l1_bytes = 32 * kib,
                        .l2_bytes = 256 * kib,
                        .rates = four_lanes};
  const Target four = {.name = "pi4",
                       .cpu = "Cortex-A72",
                       .architecture = aarch64,
                       .zig_cpu = "cortex_a72",
                       .emulated_cpus = {"cortex-a72"},
                       .isa = isa("neon"),
                       .l1_bytes = 32 * kib,
                       .l2_bytes = 512 * kib,
                       .rates = four_lanes};
  const Target five = {.name = "pi5",
                       .cpu = "Cortex-A76",
                       .architecture = aarch64,
                       .zig_cpu = "cortex_a76",
                       .hwcap = aarch64_atomics_half_dot,
                       .emulated_cpus = {"cortex-a76"},
                       .isa = isa("neon_dot"),
                       .l1_bytes = 64 * kib,
                       .l2_bytes = 512 * kib,
                       .rates = eight_lanes};
  // qemu has no A53 or A72 in 32-bit mode, and ARMv8 adds little to it. So these use only the
  // instructions of each core's forerunner, which is what they are proved on.
  Target four_32 = like(two, "pi4-32", "Cortex-A72, 32-bit system", 512 * kib);
  four_32.zig_cpu = "cortex_a15";
  four_32.emulated_cpus = {"cortex-a15"};
  return {zero,
          with_512_mb(like(three, "pi-zero2", "Cortex-A53", 256 * kib)),
          with_512_mb(like(two, "pi-zero2-32", "Cortex-A53, 32-bit system", 256 * kib)),
          two,
          three,
          like(two, "pi3-32", "Cortex-A53, 32-bit system", 256 * kib),
          four,
          four_32,
          five};
}

std::vector<Target> without_linux() {
  return {
      {.name = "wasm",
       .cpu = "WebAssembly with SIMD128",
       .architecture = wasm32,
       .zig_cpu = "generic+simd128",
       .isa = isa("simd128"),
       .l1_bytes = 32 * kib,
       .l2_bytes = 512 * kib,
       .rates = eight_lanes},
      {.name = "cortex-m4",
       .cpu = "Cortex-M4F",
       .architecture = thumb,
       .zig_cpu = "cortex_m4+vfp4d16sp",
       .emulated_cpus = {"cortex-m4"},
       .isa = isa("scalar"),
       .l1_bytes = 4 * kib,
       .l2_bytes = 16 * kib,
       .rates = one_lane,
       .optimize_size = true},
      {.name = "cortex-m7",
       .cpu = "Cortex-M7 with single-precision FPU",
       .architecture = thumb,
       .zig_cpu = "cortex_m7+fp_armv8d16sp",
       .emulated_cpus = {"cortex-m7"},
       .isa = isa("scalar"),
       .l1_bytes = 4 * kib,
       .l2_bytes = 16 * kib,
       .rates = one_lane,
       .optimize_size = true},
      {.name = "solana",
       .cpu = "Solana's virtual machine, SBPF v3",
       .architecture = bpf,
       .zig_cpu = "v2",
       .isa = isa("scalar"),
       .l1_bytes = 4 * kib,
       .l2_bytes = 16 * kib,
       .optimize_size = true},
  };
}

std::vector<Target> gpus() {
  const auto row = [](std::string name, std::string description, Architecture host, Gpu gpu) {
    host.platform = Platform::cuda;
    return Target{.name = std::move(name),
                  .cpu = std::move(description),
                  .architecture = host,
                  .isa = isa("scalar"),
                  .gpu = std::move(gpu)};
  };
  return {
      row("cuda", "any NVIDIA GPU from Turing on", host_target().architecture,
          {.capabilities = {75, 80, 90}, .multiprocessors = 108}),
      row("jetson-orin", "Jetson Orin's Ampere GPU", aarch64,
          {.capabilities = {87}, .multiprocessors = 8, .is_jetson = true}),
      row("jetson-xavier", "Jetson Xavier's Volta GPU", aarch64,
          {.capabilities = {72}, .multiprocessors = 6, .is_jetson = true}),
      row("jetson-nano", "Jetson Nano's Maxwell GPU", aarch64,
          {.capabilities = {53}, .multiprocessors = 1, .is_jetson = true}),
  };
}

}  // namespace

std::vector<Target> all_targets() {
  std::vector<Target> targets = {host_target()};
  for (const auto& rows : {families(), raspberry_pis(), without_linux(), gpus()})
    targets.insert(targets.end(), rows.begin(), rows.end());
  return targets;
}

Target find_target(std::string_view name) {
  std::vector<std::string> names;
  std::vector<std::string> spellings;
  for (const Target& target : all_targets()) {
    if (target.name == name || (!name.empty() && target.alias == name)) return target;
    names.push_back(target.name);
    spellings.push_back(target.name);
    if (!target.alias.empty()) spellings.emplace_back(target.alias);
  }
  throw UserError("this version of hardtack has no target '{}'", printable(name))
      .with_hint("{}the targets are: {}", did_you_mean(name, spellings), fmt::join(names, ", "));
}

}  // namespace hardtack
