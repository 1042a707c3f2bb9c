/* What a program may ask of a value. */
#include <string.h>

#include "status.h"
#include "values.h"

static OrtStatus* expect_tensor(const OrtValue* value) {
  return ort_is_tensor(value) ? NULL : ort_fail(ORT_INVALID_ARGUMENT, "the value is not a tensor");
}

static OrtStatus* expect_container(const OrtValue* value) {
  if (value->kind != ORT_TENSOR && !value->is_absent) return NULL;
  return ort_fail(ORT_FAIL, "the value is neither a sequence nor a map");
}

static OrtStatus* expect_strings(const OrtValue* value) {
  if (ort_is_tensor(value) && value->array.type == ORT_STRING) return NULL;
  return ort_fail(ORT_INVALID_ARGUMENT, "the value is not a tensor of strings");
}

static size_t element_count(const OrtValue* tensor) {
  return tensor->array.tensor.bytes / ort_element_bytes(tensor->array.type);
}

OrtStatus* ort_IsTensor(const OrtValue* value, int* out) {
  *out = value->kind == ORT_TENSOR;
  return NULL;
}

OrtStatus* ort_IsSparseTensor(const OrtValue* value, int* out) {
  (void)value;
  *out = 0;
  return NULL;
}

OrtStatus* ort_HasValue(const OrtValue* value, int* out) {
  *out = !value->is_absent;
  return NULL;
}

OrtStatus* ort_GetValueType(const OrtValue* value, ort_enum* out) {
  *out = value->kind;
  return NULL;
}

static OrtTypeInfo type_of(const OrtValue* value) {
  OrtTypeInfo type = {.kinds = {ORT_TENSOR}, .tensor = {.type = value->array.type}};
  if (value->kind == ORT_TENSOR) {
    type.tensor.has_shape = !value->is_absent;
    type.tensor.rank = value->array.tensor.rank;
    memcpy(type.tensor.shape, value->array.tensor.shape, sizeof type.tensor.shape);
    return type;
  }
  if (value->kind == ORT_MAP) {
    type.key_type = value->items[0]->array.type;
    type.tensor.type = value->items[1]->array.type;
  } else if (value->item_count > 0 && value->items[0]->kind == ORT_MAP) {
    type = type_of(value->items[0]);
  }
  ort_wrap_type(&type, value->kind);
  return type;
}

OrtStatus* ort_GetTypeInfo(const OrtValue* value, OrtTypeInfo** out) {
  const OrtTypeInfo type = type_of(value);
  return ort_copy_type(&type, out);
}

OrtStatus* ort_GetTensorTypeAndShape(const OrtValue* value, OrtTensorTypeAndShapeInfo** out) {
  ORT_TRY(expect_tensor(value));
  ORT_TRY(ort_CreateTensorTypeAndShapeInfo(out));
  **out = type_of(value).tensor;
  return NULL;
}

OrtStatus* ort_GetTensorElementTypeAndShapeDataReference(const OrtValue* value, ort_enum* type,
                                                         const int64_t** shape, size_t* rank) {
  ORT_TRY(expect_tensor(value));
  *type = (ort_enum)value->array.type;
  *rank = (size_t)value->array.tensor.rank;
  *shape = *rank > 0 ? value->array.tensor.shape : NULL;
  return NULL;
}

OrtStatus* ort_GetTensorMutableData(OrtValue* value, void** out) {
  ORT_TRY(expect_tensor(value));
  if (value->array.type == ORT_STRING) return ort_not_implemented("the raw data of strings");
  *out = value->array.tensor.data;
  return NULL;
}

OrtStatus* ort_GetTensorData(const OrtValue* value, const void** out) {
  void* data = NULL;
  ORT_TRY(ort_GetTensorMutableData((OrtValue*)value, &data));
  *out = data;
  return NULL;
}

OrtStatus* ort_GetTensorSizeInBytes(const OrtValue* value, size_t* out) {
  ORT_TRY(expect_tensor(value));
  if (value->array.type == ORT_STRING) return ort_not_implemented("the raw size of strings");
  *out = value->array.tensor.bytes;
  return NULL;
}

OrtStatus* ort_GetTensorMemoryInfo(const OrtValue* value, const OrtMemoryInfo** out) {
  ORT_TRY(expect_tensor(value));
  *out = &value->memory;
  return NULL;
}

OrtStatus* ort_TensorAt(OrtValue* value, const int64_t* position, size_t rank, void** out) {
  void* data = NULL;
  ORT_TRY(ort_GetTensorMutableData(value, &data));
  const hardtack_tensor* tensor = &value->array.tensor;
  if (rank != (size_t)tensor->rank) {
    return ort_fail(ORT_INVALID_ARGUMENT, "the position has %zu axes, and the tensor %d", rank,
                    (int)tensor->rank);
  }
  size_t offset = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (position[axis] < 0 || position[axis] >= tensor->shape[axis]) {
      return ort_fail(ORT_INVALID_ARGUMENT, "the position is outside the tensor on axis %zu", axis);
    }
    offset = offset * (size_t)tensor->shape[axis] + (size_t)position[axis];
  }
  *out = (char*)data + offset * ort_element_bytes(value->array.type);
  return NULL;
}

OrtStatus* ort_GetValueCount(const OrtValue* value, size_t* out) {
  ORT_TRY(expect_container(value));
  *out = value->item_count;
  return NULL;
}

OrtStatus* ort_GetValue(const OrtValue* value, int index, OrtAllocator* allocator, OrtValue** out) {
  (void)allocator;
  ORT_TRY(expect_container(value));
  if (index < 0 || (size_t)index >= value->item_count) {
    return ort_fail(ORT_FAIL, "there is no item %d among %zu", index, value->item_count);
  }
  const OrtValue* item = value->items[index];
  if (item->kind == ORT_TENSOR) return ort_copy_tensor(&item->array, out); /* It may be written. */
  *out = ort_share_value(item);
  return NULL;
}

static OrtStatus* find_string(const OrtValue* value, size_t index, const char** out) {
  ORT_TRY(expect_strings(value));
  if (index >= element_count(value)) {
    return ort_fail(ORT_INVALID_ARGUMENT, "there is no string %zu among %zu", index,
                    element_count(value));
  }
  *out = ((const char* const*)value->array.tensor.data)[index];
  return NULL;
}

OrtStatus* ort_GetStringTensorElementLength(const OrtValue* value, size_t index, size_t* out) {
  const char* text = "";
  ORT_TRY(find_string(value, index, &text));
  *out = strlen(text);
  return NULL;
}

/* Strings are given without a null at their end. */
OrtStatus* ort_GetStringTensorElement(const OrtValue* value, size_t room, size_t index,
                                      void* buffer) {
  const char* text = "";
  ORT_TRY(find_string(value, index, &text));
  const size_t bytes = strlen(text);
  if (bytes > room) return ort_fail(ORT_FAIL, "the string needs %zu bytes, not %zu", bytes, room);
  if (bytes > 0) memcpy(buffer, text, bytes);
  return NULL;
}

OrtStatus* ort_GetStringTensorDataLength(const OrtValue* value, size_t* out) {
  ORT_TRY(expect_strings(value));
  const char* const* texts = value->array.tensor.data;
  *out = 0;
  for (size_t i = 0; i < element_count(value); ++i) *out += strlen(texts[i]);
  return NULL;
}

OrtStatus* ort_GetStringTensorContent(const OrtValue* value, void* buffer, size_t room,
                                      size_t* offsets, size_t offset_count) {
  ORT_TRY(expect_strings(value));
  if (offset_count != element_count(value)) {
    return ort_fail(ORT_FAIL, "there are %zu strings, not %zu", element_count(value), offset_count);
  }
  const char* const* texts = value->array.tensor.data;
  size_t used = 0;
  for (size_t i = 0; i < offset_count; ++i) {
    ORT_TRY(ort_GetStringTensorElement(value, room - used, i, (char*)buffer + used));
    offsets[i] = used;
    used += strlen(texts[i]);
  }
  return NULL;
}
