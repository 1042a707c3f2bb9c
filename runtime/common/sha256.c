#include "sha256.h"

#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

enum { BLOCK_BYTES = 64 };

static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotr(uint32_t x, int bits) { return x >> bits | x << (32 - bits); }

static void compress_portably(uint32_t* state, const uint8_t* blocks, size_t count) {
  for (; count > 0; --count) {
    uint32_t w[64];
    for (int i = 0; i < 16; ++i, blocks += 4) {
      w[i] = (uint32_t)blocks[0] << 24 | blocks[1] << 16 | blocks[2] << 8 | blocks[3];
    }
    for (int i = 16; i < 64; ++i) {
      const uint32_t s0 = rotr(w[i - 15], 7) ^ rotr(w[i - 15], 18) ^ w[i - 15] >> 3;
      const uint32_t s1 = rotr(w[i - 2], 17) ^ rotr(w[i - 2], 19) ^ w[i - 2] >> 10;
      w[i] = w[i - 16] + s0 + w[i - 7] + s1;
    }
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
#pragma GCC unroll 8
    for (int i = 0; i < 64; ++i) {
      const uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                          round_constants[i] + w[i];
      const uint32_t t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      h = g, g = f, f = e, e = d + t1;
      d = c, c = b, b = a, a = t1 + t2;
    }
    const uint32_t words[8] = {a, b, c, d, e, f, g, h};
    for (int i = 0; i < 8; ++i) state[i] += words[i];
  }
}

#ifdef __x86_64__

/* It asks once: in a virtual machine the question takes longer than hashing a short text. */
static bool has_sha_instructions(void) {
  enum { UNKNOWN, NO, YES };
  static int answer;
  if (__atomic_load_n(&answer, __ATOMIC_RELAXED) == UNKNOWN) {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    const bool has = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_SHA) != 0;
    __atomic_store_n(&answer, has ? YES : NO, __ATOMIC_RELAXED);
  }
  return __atomic_load_n(&answer, __ATOMIC_RELAXED) == YES;
}

static __m128i load(const void* address) { return _mm_loadu_si128(address); }

/* The instructions want the eight words as two vectors, (A, B, E, F) and (C, D, G, H). */
__attribute__((target("sha,ssse3"))) static void compress_with_sha_instructions(
    uint32_t* state, const uint8_t* blocks, size_t count) {
  const __m128i big_endian = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
  enum { REVERSE = 0x1b };
  const __m128i dcba = _mm_shuffle_epi32(load(state), REVERSE);
  const __m128i hgfe = _mm_shuffle_epi32(load(state + 4), REVERSE);
  __m128i abef = _mm_unpackhi_epi64(hgfe, dcba);
  __m128i cdgh = _mm_unpacklo_epi64(hgfe, dcba);
  for (; count > 0; --count, blocks += BLOCK_BYTES) {
    const __m128i abef_before = abef;
    const __m128i cdgh_before = cdgh;
    __m128i w[4];
#pragma GCC unroll 16
    for (int i = 0; i < 16; ++i) {
      __m128i next;
      if (i < 4) {
        next = _mm_shuffle_epi8(load(blocks + 16 * i), big_endian);
      } else {
        const __m128i last = w[(i + 3) % 4];
        next = _mm_sha256msg1_epu32(w[i % 4], w[(i + 1) % 4]);
        next = _mm_add_epi32(next, _mm_alignr_epi8(last, w[(i + 2) % 4], 4));
        next = _mm_sha256msg2_epu32(next, last);
      }
      w[i % 4] = next;
      const __m128i message = _mm_add_epi32(next, load(round_constants + 4 * i));
      cdgh = _mm_sha256rnds2_epu32(cdgh, abef, message);
      abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(message, message));
    }
    abef = _mm_add_epi32(abef, abef_before);
    cdgh = _mm_add_epi32(cdgh, cdgh_before);
  }
  __m128i* halves = (__m128i*)state;
  _mm_storeu_si128(halves, _mm_shuffle_epi32(_mm_unpackhi_epi64(cdgh, abef), REVERSE));
  _mm_storeu_si128(halves + 1, _mm_shuffle_epi32(_mm_unpacklo_epi64(cdgh, abef), REVERSE));
}

#endif

static void compress(ht_sha256* hash, const uint8_t* blocks, size_t count) {
#ifdef __x86_64__
  if (!hash->is_portable && has_sha_instructions()) {
    compress_with_sha_instructions(hash->state, blocks, count);
    return;
  }
#endif
  compress_portably(hash->state, blocks, count);
}

ht_sha256 ht_sha256_start(void) {
  return (ht_sha256){.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                               0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
}

void ht_sha256_add(ht_sha256* hash, const void* data, size_t bytes) {
  if (bytes == 0) return;
  const uint8_t* next = data;
  const size_t held = hash->length % BLOCK_BYTES;
  hash->length += bytes;
  if (held > 0) {
    const size_t taken = bytes < BLOCK_BYTES - held ? bytes : BLOCK_BYTES - held;
    memcpy(hash->pending + held, next, taken);
    if (held + taken < BLOCK_BYTES) return;
    compress(hash, hash->pending, 1);
    next += taken;
    bytes -= taken;
  }
  compress(hash, next, bytes / BLOCK_BYTES);
  memcpy(hash->pending, next + (bytes - bytes % BLOCK_BYTES), bytes % BLOCK_BYTES);
}

ht_digest ht_sha256_digest(const ht_sha256* hash) {
  uint8_t padding[BLOCK_BYTES + 8] = {0x80};
  size_t used = 1;
  while ((hash->length + used + 8) % BLOCK_BYTES != 0) ++used;
  for (int shift = 56; shift >= 0; shift -= 8)
    padding[used++] = (uint8_t)(hash->length * 8 >> shift);
  ht_sha256 finished = *hash;
  ht_sha256_add(&finished, padding, used);

  ht_digest digest = {""};
  for (int i = 0; i < 64; ++i) {
    digest.hex[i] = "0123456789abcdef"[finished.state[i / 8] >> (28 - i % 8 * 4) & 0xf];
  }
  return digest;
}
