/* Allocators, and the descriptions of memory that go with them. There is only the CPU's. */
#ifndef ORT_ALLOCATORS_H
#define ORT_ALLOCATORS_H

#include "calls.h"

/* Programs call these members themselves, and make allocators of their own. Theirs may end after
 * `Info`. */
struct OrtAllocator {
  uint32_t version;
  void* (*Alloc)(OrtAllocator* self, size_t bytes);
  void (*Free)(OrtAllocator* self, void* memory);
  const OrtMemoryInfo* (*Info)(const OrtAllocator* self);
  void* (*Reserve)(OrtAllocator* self, size_t bytes);
  OrtStatus* (*GetStats)(const OrtAllocator* self, OrtKeyValuePairs** out);
  void* (*AllocOnStream)(OrtAllocator* self, size_t bytes, void* stream);
};

struct OrtMemoryInfo {
  int allocator_type;
  int memory_type;
  int id;
};

/* Its memory is aligned to 64. */
extern OrtAllocator ort_default_allocator;
extern const OrtMemoryInfo ort_default_memory;

/* Text that is handed to a program comes from its allocator, since it frees it there. */
OrtStatus* ort_copy_text(OrtAllocator* allocator, const char* text, char** out);

#endif
