/* Both codings wrap a deflate stream: gzip as in RFC 1952, and "deflate" as zlib, RFC 1950. */
#include "http_coding.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "zip.h"

enum { GZIP_HEAD = 10, GZIP_TAIL = 8, ZLIB_HEAD = 2, ZLIB_TAIL = 4 };
enum { GZIP_HAS_CRC = 2, GZIP_HAS_EXTRA = 4, GZIP_HAS_NAME = 8, GZIP_HAS_COMMENT = 16 };
enum { ZLIB_HAS_DICTIONARY = 32 };

/* Two bits of a deflate stream stand for at most 258 bytes. */
enum { MAX_EXPANSION = 1032 };

bool ht_find_coding(const char* name, ht_coding* coding) {
  if (strcasecmp(name, "gzip") == 0 || strcasecmp(name, "x-gzip") == 0) {
    *coding = HT_GZIP;
  } else if (strcasecmp(name, "deflate") == 0) {
    *coding = HT_DEFLATE;
  } else {
    return strcasecmp(name, "identity") == 0;
  }
  return true;
}

static size_t after_string(const uint8_t* bytes, size_t count, size_t at) {
  while (at < count && bytes[at] != 0) ++at;
  return at + 1;
}

/* These two give where the stream starts, or 0 if there is no head and tail around one. */
static size_t skip_gzip_head(const uint8_t* bytes, size_t count) {
  if (count < GZIP_HEAD + GZIP_TAIL || memcmp(bytes, "\x1f\x8b\x08", 3) != 0) return 0;
  const int flags = bytes[3];
  size_t at = GZIP_HEAD;
  if (flags & GZIP_HAS_EXTRA) at += 2 + (size_t)ht_little_endian(bytes + at, 2);
  if (flags & GZIP_HAS_NAME) at = after_string(bytes, count, at);
  if (flags & GZIP_HAS_COMMENT) at = after_string(bytes, count, at);
  if (flags & GZIP_HAS_CRC) at += 2;
  return at <= count - GZIP_TAIL ? at : 0;
}

static size_t skip_zlib_head(const uint8_t* bytes, size_t count) {
  const bool is_valid = count >= ZLIB_HEAD + ZLIB_TAIL && (bytes[0] & 15) == HT_ZIP_DEFLATED &&
                        (bytes[0] << 8 | bytes[1]) % 31 == 0 && !(bytes[1] & ZLIB_HAS_DICTIONARY);
  return is_valid ? ZLIB_HEAD : 0;
}

static uint32_t adler32(const uint8_t* bytes, size_t count) {
  enum { MODULUS = 65521 };
  uint32_t sum = 1, sum_of_sums = 0;
  for (size_t i = 0; i < count; ++i) {
    sum = (sum + bytes[i]) % MODULUS;
    sum_of_sums = (sum_of_sums + sum) % MODULUS;
  }
  return sum_of_sums << 16 | sum;
}

static bool matches_tail(ht_coding coding, const uint8_t* tail, const uint8_t* bytes,
                         size_t count) {
  const uint32_t checksum = (uint32_t)ht_little_endian(tail, 4);
  if (coding == HT_DEFLATE) return __builtin_bswap32(checksum) == adler32(bytes, count);
  return checksum == ht_crc32(0, bytes, count) && ht_little_endian(tail + 4, 4) == count;
}

ht_decoded ht_decode(ht_coding coding, const char* bytes, size_t count, size_t limit) {
  const uint8_t* in = (const uint8_t*)bytes;
  ht_decoded decoded = {400, "the body is not compressed as Content-Encoding says", NULL, 0};
  const size_t start = coding == HT_GZIP ? skip_gzip_head(in, count) : skip_zlib_head(in, count);
  if (start == 0) return decoded;
  const size_t end = count - (coding == HT_GZIP ? GZIP_TAIL : ZLIB_TAIL);

  const size_t room = count < limit / MAX_EXPANSION ? count * MAX_EXPANSION : limit;
  uint8_t* out = malloc(room);
  if (out == NULL) return (ht_decoded){503, "the server is out of memory", NULL, 0};
  decoded.bytes = (char*)out;
  const ht_inflated inflated = ht_inflate_up_to(in + start, end - start, out, room);
  decoded.count = inflated.bytes;
  if (inflated.is_too_long) {
    decoded.refusal = 413;
    decoded.reason = "the decompressed body is larger than the server's --max-body";
  } else if (inflated.is_whole && matches_tail(coding, in + end, out, inflated.bytes)) {
    decoded.refusal = 0;
  }
  return decoded;
}
