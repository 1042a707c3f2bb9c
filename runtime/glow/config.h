/* The table of a Glow bundle's dynamic API. Callers know these as SymbolTableEntry and
 * BundleConfig. */
#ifndef HT_GLOW_CONFIG_H
#define HT_GLOW_CONFIG_H

#include <stdint.h>

enum { HT_GLOW_MUTABLE = 1 };

typedef struct {
  const char* name;
  uint64_t offset;
  uint64_t elements;
  char kind;
} ht_glow_symbol;

typedef struct {
  uint64_t constant_bytes;
  uint64_t mutable_bytes;
  uint64_t activation_bytes;
  uint64_t alignment;
  uint64_t symbol_count;
  const ht_glow_symbol* symbols;
} ht_glow_config;

#endif
