/* A compiler may call memcpy and memset for a structure or an array, even with no library. These
 * take their names inside this object only, so the calls stay here and nothing is exported. */
#ifndef HT_MODEL_HELPERS_H
#define HT_MODEL_HELPERS_H

#include "base.h"

/* A hosted compiler has the library's own, and would turn these loops into calls of themselves. */
#if !__STDC_HOSTED__

static void* ht_copy_bytes(void* to, const void* from, size_t count) __asm__("memcpy");
static void* ht_set_bytes(void* to, int value, size_t count) __asm__("memset");

static __attribute__((used)) void* ht_copy_bytes(void* to, const void* from, size_t count) {
  for (size_t i = 0; i < count; ++i) ((unsigned char*)to)[i] = ((const unsigned char*)from)[i];
  return to;
}

static __attribute__((used)) void* ht_set_bytes(void* to, int value, size_t count) {
  for (size_t i = 0; i < count; ++i) ((unsigned char*)to)[i] = (unsigned char)value;
  return to;
}

#endif

#endif
