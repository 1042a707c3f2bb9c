#include "types.h"

#include <stdlib.h>
#include <string.h>

#include "status.h"

void ort_wrap_type(OrtTypeInfo* type, enum ort_kind container) {
  memmove(type->kinds + 1, type->kinds, sizeof type->kinds - sizeof *type->kinds);
  type->kinds[0] = container;
}

OrtStatus* ort_copy_type(const OrtTypeInfo* type, OrtTypeInfo** out) {
  *out = malloc(sizeof **out);
  if (*out == NULL) return ort_out_of_memory();
  **out = *type;
  return NULL;
}

OrtStatus* ort_check_rank(size_t rank) {
  return rank <= HARDTACK_MAX_RANK ? NULL : ort_not_implemented("a tensor of more than 16 axes");
}

void ort_ReleaseTypeInfo(OrtTypeInfo* type) { free(type); }

OrtStatus* ort_GetOnnxTypeFromTypeInfo(const OrtTypeInfo* type, ort_enum* out) {
  *out = type->kinds[0];
  return NULL;
}

/* The types of containers are an OrtTypeInfo under another name, and belong to it. */
static const void* if_kind(const OrtTypeInfo* type, enum ort_kind kind) {
  return type->kinds[0] == kind ? type : NULL;
}

static OrtStatus* copy_held_type(const void* container, OrtTypeInfo** out) {
  OrtTypeInfo held = *(const OrtTypeInfo*)container;
  memmove(held.kinds, held.kinds + 1, sizeof held.kinds - sizeof *held.kinds);
  return ort_copy_type(&held, out);
}

OrtStatus* ort_CastTypeInfoToTensorInfo(const OrtTypeInfo* type,
                                        const OrtTensorTypeAndShapeInfo** out) {
  *out = type->kinds[0] == ORT_TENSOR ? &type->tensor : NULL;
  return NULL;
}

OrtStatus* ort_CastTypeInfoToSequenceTypeInfo(const OrtTypeInfo* type,
                                              const OrtSequenceTypeInfo** out) {
  *out = if_kind(type, ORT_SEQUENCE);
  return NULL;
}

OrtStatus* ort_CastTypeInfoToMapTypeInfo(const OrtTypeInfo* type, const OrtMapTypeInfo** out) {
  *out = if_kind(type, ORT_MAP);
  return NULL;
}

OrtStatus* ort_CastTypeInfoToOptionalTypeInfo(const OrtTypeInfo* type,
                                              const OrtOptionalTypeInfo** out) {
  *out = if_kind(type, ORT_OPTIONAL);
  return NULL;
}

OrtStatus* ort_GetSequenceElementType(const OrtSequenceTypeInfo* sequence, OrtTypeInfo** out) {
  return copy_held_type(sequence, out);
}

OrtStatus* ort_GetOptionalContainedTypeInfo(const OrtOptionalTypeInfo* optional,
                                            OrtTypeInfo** out) {
  return copy_held_type(optional, out);
}

OrtStatus* ort_GetMapValueType(const OrtMapTypeInfo* map, OrtTypeInfo** out) {
  return copy_held_type(map, out);
}

OrtStatus* ort_GetMapKeyType(const OrtMapTypeInfo* map, ort_enum* out) {
  *out = (ort_enum)((const OrtTypeInfo*)map)->key_type;
  return NULL;
}

OrtStatus* ort_CreateTensorTypeAndShapeInfo(OrtTensorTypeAndShapeInfo** out) {
  *out = calloc(1, sizeof **out);
  return *out != NULL ? NULL : ort_out_of_memory();
}

void ort_ReleaseTensorTypeAndShapeInfo(OrtTensorTypeAndShapeInfo* info) { free(info); }

OrtStatus* ort_SetTensorElementType(OrtTensorTypeAndShapeInfo* info, ort_enum type) {
  info->type = (int32_t)type;
  return NULL;
}

OrtStatus* ort_SetDimensions(OrtTensorTypeAndShapeInfo* info, const int64_t* shape, size_t rank) {
  ORT_TRY(ort_check_rank(rank));
  *info = (OrtTensorTypeAndShapeInfo){.type = info->type, .has_shape = true, .rank = (int32_t)rank};
  for (size_t axis = 0; axis < rank; ++axis) info->shape[axis] = shape[axis];
  return NULL;
}

OrtStatus* ort_GetTensorElementType(const OrtTensorTypeAndShapeInfo* info, ort_enum* out) {
  *out = (ort_enum)info->type;
  return NULL;
}

bool ort_TensorTypeAndShape_HasShape(const OrtTensorTypeAndShapeInfo* info) {
  return info->has_shape;
}

OrtStatus* ort_GetDimensionsCount(const OrtTensorTypeAndShapeInfo* info, size_t* out) {
  *out = (size_t)info->rank;
  return NULL;
}

OrtStatus* ort_GetDimensions(const OrtTensorTypeAndShapeInfo* info, int64_t* shape, size_t room) {
  for (size_t axis = 0; axis < room && axis < (size_t)info->rank; ++axis) {
    shape[axis] = info->shape[axis];
  }
  return NULL;
}

OrtStatus* ort_GetSymbolicDimensions(const OrtTensorTypeAndShapeInfo* info, const char** labels,
                                     size_t room) {
  for (size_t axis = 0; axis < room && axis < (size_t)info->rank; ++axis) {
    labels[axis] = info->labels[axis] != NULL ? info->labels[axis] : "";
  }
  return NULL;
}

/* With a dynamic axis it is -1, as the header says. Some releases give an error instead. */
OrtStatus* ort_GetTensorShapeElementCount(const OrtTensorTypeAndShapeInfo* info, size_t* out) {
  *out = 1;
  for (int axis = 0; axis < info->rank; ++axis) {
    if (info->shape[axis] < 0) {
      *out = SIZE_MAX;
      break;
    }
    if (__builtin_mul_overflow(*out, (uint64_t)info->shape[axis], out)) {
      return ort_fail(ORT_RUNTIME_EXCEPTION, "the number of elements overflows");
    }
  }
  return NULL;
}
