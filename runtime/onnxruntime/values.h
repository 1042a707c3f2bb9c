/* Tensors, and the sequences and maps that hold them. */
#ifndef ORT_VALUES_H
#define ORT_VALUES_H

#include "allocators.h"
#include "array.h"
#include "types.h"

struct OrtValue {
  int users; /* a binding keeps a value that the program has released */
  enum ort_kind kind;
  bool is_absent; /* an optional that holds nothing; one that holds a value is that value */
  /* A tensor. The elements of one of ORT_STRING point to static text. A sequence has only `type`.
   */
  ht_array array;
  OrtAllocator* owner; /* of the tensor's memory, or null if that is borrowed */
  OrtMemoryInfo memory;
  /* What a sequence holds. A map holds a tensor of keys, and one of values. */
  OrtValue** items;
  size_t item_count;
};

/* A tensor of this type and shape, whose elements are not set. */
OrtStatus* ort_new_tensor(const ht_array* like, OrtValue** out);
OrtStatus* ort_copy_tensor(const ht_array* array, OrtValue** out);

/* A sequence or a map whose items are all null. */
OrtStatus* ort_new_container(enum ort_kind kind, size_t item_count, OrtValue** out);

OrtValue* ort_share_value(const OrtValue* value);

size_t ort_element_bytes(int32_t type);

static inline bool ort_is_tensor(const OrtValue* value) {
  return value != NULL && value->kind == ORT_TENSOR && !value->is_absent;
}

#endif
