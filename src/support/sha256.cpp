#include "support/sha256.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "support/files.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace hardtack {
namespace {

constexpr std::size_t block_bytes = 64;

constexpr std::uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

constexpr std::array<std::uint32_t, 8> initial_state = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

void compress_portably(std::uint32_t* state, const std::byte* blocks, std::size_t count) {
  using std::rotr;
  for (; count > 0; --count) {
    std::uint32_t w[64] = {};
    for (std::size_t i = 0; i < block_bytes; ++i) {
      w[i / 4] = w[i / 4] << 8 | std::to_integer<std::uint32_t>(*blocks++);
    }
    for (int i = 16; i < 64; ++i) {
      const std::uint32_t s0 = rotr(w[i - 15], 7) ^ rotr(w[i - 15], 18) ^ w[i - 15] >> 3;
      const std::uint32_t s1 = rotr(w[i - 2], 17) ^ rotr(w[i - 2], 19) ^ w[i - 2] >> 10;
      w[i] = w[i - 16] + s0 + w[i - 7] + s1;
    }
    std::array<std::uint32_t, 8> words;
    std::copy_n(state, words.size(), words.begin());
    for (int i = 0; i < 64; ++i) {
      const auto [a, b, c, d, e, f, g, h] = words;
      const std::uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                               round_constants[i] + w[i];
      const std::uint32_t t2 =
          (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      words = {t1 + t2, a, b, c, d + t1, e, f, g};
    }
    for (std::size_t i = 0; i < words.size(); ++i) state[i] += words[i];
  }
}

#ifdef __x86_64__

bool has_sha_instructions() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_SHA) != 0;
}

__m128i load(const void* address) { return _mm_loadu_si128(static_cast<const __m128i*>(address)); }

// The instructions want the eight words as two vectors, (A, B, E, F) and (C, D, G, H).
__attribute__((target("sha,ssse3"))) void compress_with_sha_instructions(std::uint32_t* state,
                                                                         const std::byte* blocks,
                                                                         std::size_t count) {
  const __m128i big_endian = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
  constexpr int reverse = 0x1b;
  const __m128i dcba = _mm_shuffle_epi32(load(state), reverse);
  const __m128i hgfe = _mm_shuffle_epi32(load(state + 4), reverse);
  __m128i abef = _mm_unpackhi_epi64(hgfe, dcba);
  __m128i cdgh = _mm_unpacklo_epi64(hgfe, dcba);
  for (; count > 0; --count, blocks += block_bytes) {
    const __m128i abef_before = abef;
    const __m128i cdgh_before = cdgh;
    __m128i w[4];
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      __m128i& next = w[i % 4];
      if (i < 4) {
        next = _mm_shuffle_epi8(load(blocks + 16 * i), big_endian);
      } else {
        const __m128i last = w[(i + 3) % 4];
        next = _mm_sha256msg1_epu32(next, w[(i + 1) % 4]);
        next = _mm_add_epi32(next, _mm_alignr_epi8(last, w[(i + 2) % 4], 4));
        next = _mm_sha256msg2_epu32(next, last);
      }
      const __m128i message = _mm_add_epi32(next, load(round_constants + 4 * i));
      cdgh = _mm_sha256rnds2_epu32(cdgh, abef, message);
      abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(message, message));
    }
    abef = _mm_add_epi32(abef, abef_before);
    cdgh = _mm_add_epi32(cdgh, cdgh_before);
  }
  auto* halves = reinterpret_cast<__m128i*>(state);
  _mm_storeu_si128(halves, _mm_shuffle_epi32(_mm_unpackhi_epi64(cdgh, abef), reverse));
  _mm_storeu_si128(halves + 1, _mm_shuffle_epi32(_mm_unpacklo_epi64(cdgh, abef), reverse));
}

#endif

}  // namespace

Sha256::Sha256([[maybe_unused]] Engine engine)
    : compress_(compress_portably), state_(initial_state) {
#ifdef __x86_64__
  static const bool accelerated = has_sha_instructions();
  if (accelerated && engine == Engine::fastest) compress_ = compress_with_sha_instructions;
#endif
}

void Sha256::update(std::span<const std::byte> bytes) {
  const std::size_t held = length_ % block_bytes;
  length_ += bytes.size();
  if (held > 0) {
    const std::size_t taken = std::min(block_bytes - held, bytes.size());
    std::copy_n(bytes.begin(), taken, pending_.begin() + held);
    if (held + taken < block_bytes) return;
    compress_(state_.data(), pending_.data(), 1);
    bytes = bytes.subspan(taken);
  }
  compress_(state_.data(), bytes.data(), bytes.size() / block_bytes);
  const auto rest = bytes.last(bytes.size() % block_bytes);
  std::copy(rest.begin(), rest.end(), pending_.begin());
}

std::string Sha256::hex() const {
  std::string padding = "\x80";
  while ((length_ + padding.size() + 8) % block_bytes != 0) padding += '\0';
  for (int shift = 56; shift >= 0; shift -= 8) padding += static_cast<char>(length_ * 8 >> shift);
  Sha256 finished = *this;
  finished.update(padding);
  return fmt::format("{:08x}", fmt::join(finished.state_, ""));
}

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
