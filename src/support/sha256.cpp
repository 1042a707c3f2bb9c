#include "support/sha256.h"

#include "support/files.h"

namespace hardtack {

Sha256::Sha256(Engine engine) : hash_(ht_sha256_start()) {
  hash_.is_portable = engine == Engine::portable;
}

void Sha256::update(std::span<const std::byte> bytes) {
  ht_sha256_add(&hash_, bytes.data(), bytes.size());
}

std::string Sha256::hex() const { return ht_sha256_digest(&hash_).hex; }

std::string sha256(std::span<const std::byte> bytes) {
  Sha256 hash;
  hash.update(bytes);
  return hash.hex();
}

std::string sha256(std::string_view text) { return sha256(std::as_bytes(std::span(text))); }

std::string sha256_of_file(const std::filesystem::path& path) {
  return sha256(MappedFile(path).bytes());
}

}  // namespace hardtack
