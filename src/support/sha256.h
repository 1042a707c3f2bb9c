#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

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
  void (*compress_)(std::uint32_t* state, const std::byte* blocks, std::size_t count);
  std::array<std::uint32_t, 8> state_;
  std::array<std::byte, 64> pending_{};
  std::uint64_t length_ = 0;
};

std::string sha256(std::span<const std::byte> bytes);
std::string sha256(std::string_view text);
std::string sha256_of_file(const std::filesystem::path& path);

}  // namespace hardtack
