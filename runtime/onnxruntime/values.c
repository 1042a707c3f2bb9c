/* Making and releasing values. */
#include "values.h"

#include <stdlib.h>
#include <string.h>

#include "status.h"

size_t ort_element_bytes(int32_t type) {
  return type == ORT_STRING ? sizeof(const char*) : ht_type_by_number(type)->bytes;
}

static bool measure(ht_array* array) {
  ht_array bytes = {HARDTACK_UINT8, array->tensor};
  return ht_measure_array(&bytes) &&
         !__builtin_mul_overflow(bytes.tensor.bytes, ort_element_bytes(array->type),
                                 &array->tensor.bytes);
}

/* Types of under eight bits are left out: ONNX Runtime packs them, and we do not. */
static bool is_supported(ort_enum type) {
  const bool has_whole_bytes = type <= HARDTACK_FLOAT8E5M2FNUZ || type == HARDTACK_FLOAT8E8M0;
  return type != HT_UNTYPED && has_whole_bytes && ht_type_by_number((int32_t)type) != NULL;
}

static OrtStatus* describe_array(const int64_t* shape, size_t rank, ort_enum type, ht_array* out) {
  if (!is_supported(type)) {
    ht_text what = {""};
    ht_append(&what, "making a tensor of element type %u", type);
    return ort_not_implemented(what.chars);
  }
  ORT_TRY(ort_check_rank(rank));
  *out = (ht_array){(int32_t)type, {.rank = (int32_t)rank}};
  for (size_t axis = 0; axis < rank; ++axis) out->tensor.shape[axis] = shape[axis];
  if (measure(out)) return NULL;
  ht_text text = {""};
  ht_append_shape(&text, &out->tensor);
  return ort_fail(ORT_INVALID_ARGUMENT, "no tensor can have the shape %s", text.chars);
}

static OrtStatus* new_value(enum ort_kind kind, OrtValue** out) {
  *out = malloc(sizeof **out);
  if (*out == NULL) return ort_out_of_memory();
  **out = (OrtValue){.users = 1, .kind = kind};
  return NULL;
}

static OrtStatus* allocate_tensor(OrtAllocator* allocator, const ht_array* array, OrtValue** out) {
  void* data = NULL;
  ORT_TRY(ort_AllocatorAlloc(allocator, array->tensor.bytes, &data));
  OrtStatus* status = new_value(ORT_TENSOR, out);
  if (status != NULL) {
    allocator->Free(allocator, data);
    return status;
  }
  (*out)->array = *array;
  (*out)->array.tensor.data = data;
  (*out)->owner = allocator;
  (*out)->memory = *allocator->Info(allocator);
  return NULL;
}

OrtStatus* ort_new_tensor(const ht_array* like, OrtValue** out) {
  ht_array array = *like;
  if (!measure(&array)) return ort_out_of_memory();
  return allocate_tensor(&ort_default_allocator, &array, out);
}

OrtStatus* ort_copy_tensor(const ht_array* array, OrtValue** out) {
  ORT_TRY(ort_new_tensor(array, out));
  const hardtack_tensor* copy = &(*out)->array.tensor;
  if (copy->bytes > 0) memcpy(copy->data, array->tensor.data, copy->bytes);
  return NULL;
}

OrtStatus* ort_new_container(enum ort_kind kind, size_t item_count, OrtValue** out) {
  OrtValue** items = calloc(item_count + 1, sizeof *items);
  if (items == NULL) return ort_out_of_memory();
  OrtStatus* status = new_value(kind, out);
  if (status != NULL) {
    free(items);
    return status;
  }
  (*out)->items = items;
  (*out)->item_count = item_count;
  return NULL;
}

OrtValue* ort_share_value(const OrtValue* value) {
  OrtValue* shared = (OrtValue*)value;
  if (shared != NULL) __atomic_fetch_add(&shared->users, 1, __ATOMIC_RELAXED);
  return shared;
}

void ort_ReleaseValue(OrtValue* value) {
  if (value == NULL || __atomic_sub_fetch(&value->users, 1, __ATOMIC_ACQ_REL) > 0) return;
  if (value->owner != NULL) value->owner->Free(value->owner, value->array.tensor.data);
  for (size_t i = 0; i < value->item_count; ++i) ort_ReleaseValue(value->items[i]);
  free(value->items);
  free(value);
}

OrtStatus* ort_CreateTensorAsOrtValue(OrtAllocator* allocator, const int64_t* shape, size_t rank,
                                      ort_enum type, OrtValue** out) {
  ht_array array;
  ORT_TRY(describe_array(shape, rank, type, &array));
  return allocate_tensor(allocator, &array, out);
}

OrtStatus* ort_CreateTensorWithDataAsOrtValue(const OrtMemoryInfo* memory, void* data, size_t bytes,
                                              const int64_t* shape, size_t rank, ort_enum type,
                                              OrtValue** out) {
  ht_array array;
  ORT_TRY(describe_array(shape, rank, type, &array));
  if (bytes < array.tensor.bytes) {
    return ort_fail(ORT_INVALID_ARGUMENT, "the tensor needs %zu bytes, and its buffer has %zu",
                    array.tensor.bytes, bytes);
  }
  ORT_TRY(new_value(ORT_TENSOR, out));
  (*out)->array = array;
  (*out)->array.tensor.data = data;
  (*out)->memory = *memory;
  return NULL;
}

OrtStatus* ort_CreateTensorWithDataAndDeleterAsOrtValue(OrtAllocator* owner, void* data,
                                                        size_t bytes, const int64_t* shape,
                                                        size_t rank, ort_enum type,
                                                        OrtValue** out) {
  ORT_TRY(
      ort_CreateTensorWithDataAsOrtValue(owner->Info(owner), data, bytes, shape, rank, type, out));
  (*out)->owner = owner;
  return NULL;
}

/* The sequence has copies, so the program may free the memory of what it gave. */
OrtStatus* ort_CreateValue(const OrtValue* const* items, size_t count, ort_enum kind,
                           OrtValue** out) {
  if (kind != ORT_SEQUENCE) return ort_not_implemented("CreateValue for anything but a sequence");
  if (count == 0) return ort_fail(ORT_FAIL, "a new sequence needs at least one value");
  for (size_t i = 0; i < count; ++i) {
    if (!ort_is_tensor(items[i])) return ort_not_implemented("CreateValue from what is no tensor");
    if (items[i]->array.type != items[0]->array.type) {
      return ort_fail(ORT_FAIL, "the tensors of a sequence must have one element type");
    }
  }
  OrtValue* sequence = NULL;
  ORT_TRY(ort_new_container(ORT_SEQUENCE, count, &sequence));
  sequence->array.type = items[0]->array.type;
  for (size_t i = 0; i < count; ++i) {
    OrtStatus* status = ort_copy_tensor(&items[i]->array, &sequence->items[i]);
    if (status == NULL) continue;
    ort_ReleaseValue(sequence);
    return status;
  }
  *out = sequence;
  return NULL;
}
