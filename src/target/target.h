#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "target/isa.h"

namespace hardtack {

class Chooser;

enum class Platform : std::uint8_t { linux_kernel, wasi, bare_metal, solana, cuda };

/// What all the processors of one kind share, and so what one C library serves.
struct Architecture {
  std::string_view name;  ///< As qemu spells it: "x86_64", "aarch64", "arm".
  Platform platform = Platform::linux_kernel;
  int pointer_bytes = 8;
  std::string_view triple;  ///< As zig spells it.
  /// The oldest processor, as zig spells it. All but model code is built for it, so that zig builds
  /// its C library once, and a program can start anywhere and say that the processor is too old.
  std::string_view oldest_cpu = "baseline";
};

/// What one core does in a cycle, for cost models. A family has one set, so that all its kernels
/// choose the same form of weights.
struct Rates {
  double multiplications = 16;  ///< Of floats, each with its addition.
  double weights = 1.25;        ///< Floats that arrive from memory.
};

/// An NVIDIA GPU, or a family of them.
struct Gpu {
  /// What its code is compiled for, oldest first: 87 is sm_87.
  std::vector<int> capabilities;
  /// Of a typical one. A launch with fewer blocks than this leaves some of it idle.
  int multiprocessors = 0;
  /// A Jetson's code is best compiled on the board, by the CUDA that came with its driver.
  bool is_jetson = false;

  bool has_tensor_cores() const { return capabilities.front() >= 70; }
};

/// A machine that code is built for: one exact processor, or a family of them.
struct Target {
  std::string name;
  std::string_view alias;
  std::string cpu;  ///< In words.
  Architecture architecture;
  /// What model code may use throughout, as zig spells it. Kernels switch on more as they need it.
  std::string_view zig_cpu = "baseline";
  /// The bits of Linux's AT_HWCAP that tell such a processor from an older one.
  std::uint32_t hwcap = 0;
  /// The processors that qemu proves it on, oldest first: one for each set of kernels that it can.
  std::vector<std::string_view> emulated_cpus;

  Isa isa;  ///< What every processor of the target has.
  /// A family's further sets of kernels, best first. A run takes the first that its processor has.
  std::vector<Isa> faster_isas;
  std::int64_t l1_bytes = 0;
  std::int64_t l2_bytes = 0;
  Rates rates;
  /// Whether weights must not grow for the sake of speed. --optimize overrules the table.
  bool optimize_size = false;
  /// On the platform `cuda`, where the architecture is that of the host which drives the GPU.
  Gpu gpu;
  /// Only while a model is lowered: what --tune found.
  std::shared_ptr<Chooser> chooser;

  /// Code is worth slowing down only where it fills a microcontroller's flash.
  bool wants_small_code() const {
    return optimize_size && architecture.platform == Platform::bare_metal;
  }
};

std::vector<Target> all_targets();

/// By name or alias. Throws UserError, listing the targets, if there is none.
Target find_target(std::string_view name);

/// The exact processor of this machine. HARDTACK_ISA, if set, names its instruction set.
Target host_target();

}  // namespace hardtack
