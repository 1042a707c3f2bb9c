/* A Solana program around one layer, in the manner of those that were written for Glow. It has
 * both APIs' definitions of its own, and gives the dynamic object the static bundle's weights.
 *
 * Its one account holds the input, and then the output. INPUT and OUTPUT begin their names. */
#include <stdint.h>

#define _GLOW_BUNDLE_COMMON_DEFS
#define GLOW_SUCCESS 0
#define GLOW_MEM_ALIGN(size) __attribute__((aligned(size)))

typedef struct SymbolTableEntry {
  const char* name;
  uint64_t offset, size;
  char kind;
} SymbolTableEntry;

typedef struct BundleConfig {
  uint64_t constantWeightVarsMemSize, mutableWeightVarsMemSize, activationsMemSize;
  uint64_t alignment, numSymbols;
  const SymbolTableEntry* symbolTable;
} BundleConfig;

#include "DCGAN_trained_dynamic_0.h"
#include "DCGAN_trained_static_0.h"

GLOW_MEM_ALIGN(DCGAN_TRAINED_STATIC_0_MEM_ALIGN)
static const uint8_t constants[DCGAN_TRAINED_STATIC_0_CONSTANT_MEM_SIZE] = {
#include "DCGAN_trained_static_0.weights.txt"
};

#define HEAP ((uint8_t*)0x300000000)
enum { HEAP_BYTES = 32 * 1024, FIRST_ACCOUNTS_DATA = 96 };

static const SymbolTableEntry* find(const BundleConfig* config, const char* prefix) {
  for (uint64_t i = 0; i < config->numSymbols; ++i) {
    const SymbolTableEntry* entry = &config->symbolTable[i];
    uint64_t same = 0;
    while (prefix[same] != 0 && prefix[same] == entry->name[same]) ++same;
    if (prefix[same] == 0 && entry->kind == 1) return entry;
  }
  return 0;
}

static void copy_floats(uint8_t* to, const uint8_t* from, uint64_t count) {
  for (uint64_t i = 0; i < count; ++i) ((uint32_t*)to)[i] = ((const uint32_t*)from)[i];
}

uint64_t entrypoint(uint8_t* accounts) {
  const BundleConfig* config = &DCGAN_trained_dynamic_0_config;
  const SymbolTableEntry* input = find(config, INPUT);
  const SymbolTableEntry* output = find(config, OUTPUT);
  if (input == 0 || output == 0) return 1;

  /* The areas are aligned only to 8, and hold NaNs. */
  const uint64_t bytes = config->mutableWeightVarsMemSize + config->activationsMemSize;
  if (8 + config->constantWeightVarsMemSize + bytes > HEAP_BYTES) return 2;
  uint8_t* ports = HEAP + HEAP_BYTES - 8 - bytes;
  for (uint64_t i = 0; i < bytes / 8 + 1; ++i) ((uint64_t*)ports)[i] = UINT64_MAX;

  copy_floats(ports + input->offset, accounts + FIRST_ACCOUNTS_DATA, input->size);
  uint8_t* activations = ports + config->mutableWeightVarsMemSize;
  if (DCGAN_trained_dynamic_0((uint8_t*)constants, ports, activations) != GLOW_SUCCESS) return 3;
  copy_floats(accounts + FIRST_ACCOUNTS_DATA, ports + output->offset, output->size);
  return *(uint64_t*)(ports + bytes) == UINT64_MAX ? 0 : 4;
}
