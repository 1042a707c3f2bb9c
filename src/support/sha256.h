#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "runtime/common/sha256.h"

namespace hardtack {

/// SHA-256, piece by piece. It uses the processor's SHA instructions where there are any.
class Sha256 {
 public:
  enum class Engine : std::uint8_t { fastest, portable };

  explicit Sha256(Engine engine = Engine::fastest);

  void update(std::span<const std::byte> bytes);
  void update(std::string_view text) { update(std::as_bytes(std::span(text))); }

  /// The digest of all so far, in lower-case hexadecimal.
  std::string hex() const;

 private:
  ht_sha256 hash_;
};

std::string sha256(std::span<const std::byte> bytes);
std::string sha256(std::string_view text);
std::string sha256_of_file(const std::filesystem::path& path);

}  // namespace hardtack
