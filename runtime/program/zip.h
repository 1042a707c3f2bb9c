/* What reading and writing zip archives share. */
#ifndef HT_ZIP_H
#define HT_ZIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The signatures of the records. */
enum {
  HT_ZIP_FILE = 0x04034b50,
  HT_ZIP_ENTRY = 0x02014b50, /* of the directory */
  HT_ZIP_END = 0x06054b50,
  HT_ZIP_END64 = 0x06064b50,
  HT_ZIP_LOCATOR64 = 0x07064b50
};

enum { HT_ZIP_STORED = 0, HT_ZIP_DEFLATED = 8 };

/* A 32-bit field with this value has its real one in the extra field that has this tag. */
#define HT_ZIP_SEE_EXTRA 0xffffffffu
#define HT_ZIP_EXTRA64 1

static inline uint64_t ht_little_endian(const uint8_t* bytes, int count) {
  uint64_t value = 0;
  while (count > 0) value = value << 8 | bytes[--count];
  return value;
}

/* Continues a CRC-32, which starts at 0. */
uint32_t ht_crc32(uint32_t crc, const void* bytes, size_t count);

typedef struct ht_inflated {
  size_t bytes;
  bool is_whole;
  bool is_too_long; /* for `out`; if it is neither, it is broken */
} ht_inflated;

/* Decodes a raw deflate stream (RFC 1951). */
ht_inflated ht_inflate_up_to(const uint8_t* in, size_t in_bytes, uint8_t* out, size_t out_bytes);

/* The same, but false unless it fills `out` exactly. */
bool ht_inflate(const uint8_t* in, size_t in_bytes, uint8_t* out, size_t out_bytes);

#endif
