#include "allocators.h"

#include <stdlib.h>
#include <string.h>

#include "hardtack.h"
#include "status.h"

enum { API_VERSION_OF_MEMBERS = 23, DEVICE_CPU = 0 };

static const char cpu_name[] = "Cpu";

const OrtMemoryInfo ort_default_memory = {0, 0, 0};

static void* allocate(OrtAllocator* self, size_t bytes) {
  (void)self;
  void* memory = NULL;
  return posix_memalign(&memory, HARDTACK_ALIGNMENT, bytes > 0 ? bytes : 1) == 0 ? memory : NULL;
}

static void release(OrtAllocator* self, void* memory) {
  (void)self;
  free(memory);
}

static const OrtMemoryInfo* describe(const OrtAllocator* self) {
  (void)self;
  return &ort_default_memory;
}

static OrtStatus* give_no_statistics(const OrtAllocator* self, OrtKeyValuePairs** out) {
  (void)self;
  ort_CreateKeyValuePairs(out);
  return *out != NULL ? NULL : ort_out_of_memory();
}

OrtAllocator ort_default_allocator = {API_VERSION_OF_MEMBERS, allocate, release, describe, allocate,
                                      give_no_statistics,     NULL};

OrtStatus* ort_GetAllocatorWithDefaultOptions(OrtAllocator** out) {
  *out = &ort_default_allocator;
  return NULL;
}

OrtStatus* ort_CreateAllocator(const OrtSession* session, const OrtMemoryInfo* info,
                               OrtAllocator** out) {
  (void)session, (void)info;
  return ort_GetAllocatorWithDefaultOptions(out);
}

OrtStatus* ort_AllocatorAlloc(OrtAllocator* allocator, size_t bytes, void** out) {
  *out = allocator->Alloc(allocator, bytes);
  return *out != NULL || bytes == 0 ? NULL : ort_out_of_memory();
}

OrtStatus* ort_AllocatorFree(OrtAllocator* allocator, void* memory) {
  allocator->Free(allocator, memory);
  return NULL;
}

OrtStatus* ort_AllocatorGetInfo(const OrtAllocator* allocator, const OrtMemoryInfo** out) {
  *out = allocator->Info(allocator);
  return NULL;
}

OrtStatus* ort_copy_text(OrtAllocator* allocator, const char* text, char** out) {
  const size_t bytes = strlen(text) + 1;
  *out = allocator->Alloc(allocator, bytes);
  if (*out == NULL) return ort_out_of_memory();
  memcpy(*out, text, bytes);
  return NULL;
}

OrtStatus* ort_CreateMemoryInfo(const char* name, int allocator_type, int id, int memory_type,
                                OrtMemoryInfo** out) {
  if (strcmp(name, cpu_name) != 0) {
    ht_text what = {""};
    ht_append(&what, "CreateMemoryInfo for the device '%s'", name);
    return ort_not_implemented(what.chars);
  }
  *out = malloc(sizeof **out);
  if (*out == NULL) return ort_out_of_memory();
  **out = (OrtMemoryInfo){allocator_type, memory_type, id};
  return NULL;
}

OrtStatus* ort_CreateCpuMemoryInfo(int allocator_type, int memory_type, OrtMemoryInfo** out) {
  return ort_CreateMemoryInfo(cpu_name, allocator_type, 0, memory_type, out);
}

void ort_ReleaseMemoryInfo(OrtMemoryInfo* info) { free(info); }

OrtStatus* ort_CompareMemoryInfo(const OrtMemoryInfo* a, const OrtMemoryInfo* b, int* out) {
  *out = memcmp(a, b, sizeof *a) == 0 ? 0 : -1;
  return NULL;
}

OrtStatus* ort_MemoryInfoGetName(const OrtMemoryInfo* info, const char** out) {
  (void)info;
  *out = cpu_name;
  return NULL;
}

OrtStatus* ort_MemoryInfoGetId(const OrtMemoryInfo* info, int* out) {
  *out = info->id;
  return NULL;
}

OrtStatus* ort_MemoryInfoGetMemType(const OrtMemoryInfo* info, int* out) {
  *out = info->memory_type;
  return NULL;
}

OrtStatus* ort_MemoryInfoGetType(const OrtMemoryInfo* info, int* out) {
  *out = info->allocator_type;
  return NULL;
}

void ort_MemoryInfoGetDeviceType(const OrtMemoryInfo* info, ort_enum* out) {
  (void)info;
  *out = DEVICE_CPU;
}

/* Arenas and shared weights mean nothing here, but a program wants an object to pass around. */
static char token;

OrtStatus* ort_CreateArenaCfg(size_t limit, int strategy, int first_chunk, int dead_bytes,
                              OrtArenaCfg** out) {
  (void)limit, (void)strategy, (void)first_chunk, (void)dead_bytes;
  *out = (OrtArenaCfg*)&token;
  return NULL;
}

OrtStatus* ort_CreateArenaCfgV2(const char* const* keys, const size_t* values, size_t count,
                                OrtArenaCfg** out) {
  (void)keys, (void)values, (void)count;
  *out = (OrtArenaCfg*)&token;
  return NULL;
}

OrtStatus* ort_CreatePrepackedWeightsContainer(OrtPrepackedWeightsContainer** out) {
  *out = (OrtPrepackedWeightsContainer*)&token;
  return NULL;
}
