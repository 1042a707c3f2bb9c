/* SHA-256, piece by piece, for the drop-in ONNX Runtime, separate weights and the compiler. */
#ifndef HT_SHA256_H
#define HT_SHA256_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_sha256 {
  uint32_t state[8];
  uint8_t pending[64];
  uint64_t length;
  bool is_portable; /* set it to do without the processor's SHA instructions */
} ht_sha256;

typedef struct ht_digest {
  char hex[65]; /* in lower case */
} ht_digest;

ht_sha256 ht_sha256_start(void);
void ht_sha256_add(ht_sha256* hash, const void* data, size_t bytes);
/* Of all that was added so far. */
ht_digest ht_sha256_digest(const ht_sha256* hash);

#ifdef __cplusplus
}
#endif

#endif
