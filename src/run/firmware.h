// A model's static library, linked with runtime/firmware/ into an image for an emulated board.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "driver/built.h"
#include "target/target.h"
#include "toolchain/cache.h"

namespace hardtack {

/// One of Arm's MPS2 boards, as qemu has it.
struct Board {
  std::string_view cpu;
  std::string_view name;
  std::uint32_t memory_address = 0;

  /// Its largest memory, which holds the weights and all tensors.
  static constexpr std::int64_t memory_bytes = 16 << 20;
};

const Board& board_for(const Target& target);

struct Firmware {
  CacheFolder folder;
  std::filesystem::path image() const { return folder.path / "firmware.elf"; }
};

/// Throws UserError if the model was not built as a static library.
Firmware link_firmware(const Built& built, const Target& target);

}  // namespace hardtack
