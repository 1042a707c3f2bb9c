/* The types of ports and of values, as a program sees them. */
#ifndef ORT_TYPES_H
#define ORT_TYPES_H

#include "calls.h"
#include "hardtack.h"

enum ort_kind { ORT_TENSOR = 1, ORT_SEQUENCE = 2, ORT_MAP = 3, ORT_OPTIONAL = 6 };

/* The one element type of ONNX's that is not a hardtack_type. */
enum { ORT_STRING = 8 };

struct OrtTensorTypeAndShapeInfo {
  int32_t type;
  bool has_shape;
  int32_t rank;
  int64_t shape[HARDTACK_MAX_RANK];      /* -1 for a dynamic axis */
  const char* labels[HARDTACK_MAX_RANK]; /* static text, or null */
};

/* A tensor's type, in the containers that hold it. The deepest is a sequence of maps. */
struct OrtTypeInfo {
  enum ort_kind kinds[3]; /* from the outside in, up to ORT_TENSOR */
  int32_t key_type;       /* of a map */
  OrtTensorTypeAndShapeInfo tensor;
};

/* Makes `type` that of a container of what it was. */
void ort_wrap_type(OrtTypeInfo* type, enum ort_kind container);

OrtStatus* ort_copy_type(const OrtTypeInfo* type, OrtTypeInfo** out);

/* Fails if there are more axes than a tensor can have here. */
OrtStatus* ort_check_rank(size_t rank);

#endif
