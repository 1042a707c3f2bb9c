/* A model's metadata. An OrtModelMetadata is the model's own table, which is never released. */
#include <stdlib.h>
#include <string.h>

#include "allocators.h"
#include "sessions.h"
#include "status.h"

/* The last entry with this key, which is the one that counts, or null. */
static const hardtack_metadata* find(const hardtack_metadata* entries, int count, const char* key) {
  while (count-- > 0) {
    if (strcmp(entries[count].key, key) == 0) return &entries[count];
  }
  return NULL;
}

static const hardtack_metadata* find_property(const OrtModelMetadata* metadata, const char* key) {
  const hardtack_model* model = (const hardtack_model*)metadata;
  return find(model->properties, model->property_count, key);
}

static OrtStatus* copy_property(const OrtModelMetadata* metadata, const char* key,
                                OrtAllocator* allocator, char** out) {
  const hardtack_metadata* property = find_property(metadata, key);
  return ort_copy_text(allocator, property != NULL ? property->value : "", out);
}

OrtStatus* ort_SessionGetModelMetadata(const OrtSession* session, OrtModelMetadata** out) {
  *out = (OrtModelMetadata*)session->model;
  return NULL;
}

OrtStatus* ort_ModelMetadataGetProducerName(const OrtModelMetadata* metadata,
                                            OrtAllocator* allocator, char** out) {
  return copy_property(metadata, "producer_name", allocator, out);
}

OrtStatus* ort_ModelMetadataGetGraphName(const OrtModelMetadata* metadata, OrtAllocator* allocator,
                                         char** out) {
  return copy_property(metadata, "graph_name", allocator, out);
}

OrtStatus* ort_ModelMetadataGetGraphDescription(const OrtModelMetadata* metadata,
                                                OrtAllocator* allocator, char** out) {
  return copy_property(metadata, "graph_description", allocator, out);
}

OrtStatus* ort_ModelMetadataGetDomain(const OrtModelMetadata* metadata, OrtAllocator* allocator,
                                      char** out) {
  return copy_property(metadata, "domain", allocator, out);
}

OrtStatus* ort_ModelMetadataGetDescription(const OrtModelMetadata* metadata,
                                           OrtAllocator* allocator, char** out) {
  return copy_property(metadata, "description", allocator, out);
}

OrtStatus* ort_ModelMetadataGetVersion(const OrtModelMetadata* metadata, int64_t* out) {
  const hardtack_metadata* version = find_property(metadata, "model_version");
  *out = version != NULL ? strtoll(version->value, NULL, 10) : INT64_MAX;
  return NULL;
}

OrtStatus* ort_ModelMetadataLookupCustomMetadataMap(const OrtModelMetadata* metadata,
                                                    OrtAllocator* allocator, const char* key,
                                                    char** out) {
  const hardtack_model* model = (const hardtack_model*)metadata;
  const hardtack_metadata* entry = find(model->metadata, model->metadata_count, key);
  *out = NULL;
  return entry != NULL ? ort_copy_text(allocator, entry->value, out) : NULL;
}

OrtStatus* ort_ModelMetadataGetCustomMetadataMapKeys(const OrtModelMetadata* metadata,
                                                     OrtAllocator* allocator, char*** out,
                                                     int64_t* count) {
  const hardtack_model* model = (const hardtack_model*)metadata;
  *out = NULL;
  *count = 0;
  if (model->metadata_count == 0) return NULL;
  char** keys = allocator->Alloc(allocator, (size_t)model->metadata_count * sizeof *keys);
  if (keys == NULL) return ort_out_of_memory();
  for (int i = 0; i < model->metadata_count; ++i) {
    const hardtack_metadata* entry = &model->metadata[i];
    if (find(model->metadata, model->metadata_count, entry->key) != entry) continue;
    OrtStatus* status = ort_copy_text(allocator, entry->key, &keys[*count]);
    if (status != NULL) {
      while (*count > 0) allocator->Free(allocator, keys[--*count]);
      allocator->Free(allocator, keys);
      return status;
    }
    ++*count;
  }
  *out = keys;
  return NULL;
}
