#include "zip.h"

enum { SLICES = 8, WORTH_SLICING = 4096 };

uint32_t ht_crc32(uint32_t crc, const void* bytes, size_t count) {
  /* table[n][b] is the remainder of the byte b followed by n zeros. Making it here takes
   * microseconds, and spares the executable 8 KB. */
  uint32_t table[SLICES][256];
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t rest = byte;
    for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ (rest & 1 ? 0xedb88320 : 0);
    table[0][byte] = rest;
  }
  const uint8_t* at = bytes;
  crc = ~crc;
  if (count >= WORTH_SLICING) {
    for (int zeros = 1; zeros < SLICES; ++zeros) {
      for (int byte = 0; byte < 256; ++byte) {
        const uint32_t rest = table[zeros - 1][byte];
        table[zeros][byte] = rest >> 8 ^ table[0][rest & 0xff];
      }
    }
    for (; count >= SLICES; count -= SLICES, at += SLICES) {
      crc = table[7][(crc ^ at[0]) & 0xff] ^ table[6][(crc >> 8 ^ at[1]) & 0xff] ^
            table[5][(crc >> 16 ^ at[2]) & 0xff] ^ table[4][crc >> 24 ^ at[3]] ^ table[3][at[4]] ^
            table[2][at[5]] ^ table[1][at[6]] ^ table[0][at[7]];
    }
  }
  for (; count > 0; --count) crc = crc >> 8 ^ table[0][(crc ^ *at++) & 0xff];
  return ~crc;
}
