// A linker for Solana's programs, since LLVM's own cannot link BPF.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "toolchain/sbpf/program.h"

namespace hardtack::sbpf {

/// Read-only data that C declares as `extern const T symbol[]`. It is aligned to 8.
struct Blob {
  std::string symbol;
  std::span<const std::byte> bytes;
};

/// Links objects for bpfel, keeping only what the function `entrypoint` can reach. A function that
/// no object defines must be one of Solana's system calls. The blobs' contents decide no address.
///
/// Throws UserError for an object that is damaged, and for whatever the virtual machine would
/// refuse or compute wrongly.
[[nodiscard]] Program link(std::span<const std::filesystem::path> files,
                           std::span<const Blob> blobs = {});

}  // namespace hardtack::sbpf
