/* A program for the dynamic API of the bundle "net", in C or C++.
 *
 *     caller WEIGHTS INPUT OUTPUT
 *
 * It reads the input and writes the output, as raw floats, and lists the table on stderr. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net.h"

#ifndef ENTRY
#define ENTRY net
#endif

static const SymbolTableEntry* find(const char* prefix) {
  for (uint64_t i = 0; i < net_config.numSymbols; ++i) {
    const SymbolTableEntry* entry = &net_config.symbolTable[i];
    if (strncmp(entry->name, prefix, strlen(prefix)) == 0 && entry->kind == 1) return entry;
  }
  exit(1);
}

/* Full of NaNs, or null if it is empty. */
static uint8_t* area(uint64_t bytes) {
  void* memory = NULL;
  if (bytes == 0) return NULL;
  if (posix_memalign(&memory, net_config.alignment, bytes) != 0) exit(2);
  return (uint8_t*)memset(memory, 0xff, bytes);
}

static void read_all(FILE* file, uint8_t* data, uint64_t bytes) {
  if (file == NULL || (bytes > 0 && fread(data, bytes, 1, file) != 1) || fgetc(file) != EOF)
    exit(3);
}

int main(int argc, char** argv) {
  if (argc != 4) return 4;
  for (uint64_t i = 0; i < net_config.numSymbols; ++i) {
    const SymbolTableEntry* entry = &net_config.symbolTable[i];
    fprintf(stderr, "%s %d %d\n", entry->name, (int)entry->offset, (int)entry->size);
  }
  const SymbolTableEntry* input = find(argv[2]);
  const SymbolTableEntry* output = find(argv[3]);
  uint8_t* constants = area(net_config.constantWeightVarsMemSize);
  uint8_t* ports = area(net_config.mutableWeightVarsMemSize);
  uint8_t* activations = area(net_config.activationsMemSize);
  read_all(fopen(argv[1], "rb"), constants, net_config.constantWeightVarsMemSize);
  read_all(stdin, ports + input->offset, input->size * sizeof(float));
  if (ENTRY(constants, ports, activations) != GLOW_SUCCESS) return 5;
  return fwrite(ports + output->offset, sizeof(float), output->size, stdout) != output->size;
}
