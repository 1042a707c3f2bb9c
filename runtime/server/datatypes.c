#include "datatypes.h"

#include "narrow.h"

int32_t ht_wire_type(int32_t type) {
  const ht_narrow_format* narrow = ht_narrow_format_of(type);
  if (narrow == NULL) return type;
  return narrow->is_float ? HARDTACK_FLOAT32 : narrow->is_signed ? HARDTACK_INT8 : HARDTACK_UINT8;
}

const char* ht_datatype_name(int32_t type) {
  static const char* const names[] = {
      [HARDTACK_BOOL] = "BOOL",     [HARDTACK_INT8] = "INT8",     [HARDTACK_UINT8] = "UINT8",
      [HARDTACK_INT16] = "INT16",   [HARDTACK_UINT16] = "UINT16", [HARDTACK_INT32] = "INT32",
      [HARDTACK_UINT32] = "UINT32", [HARDTACK_INT64] = "INT64",   [HARDTACK_UINT64] = "UINT64",
      [HARDTACK_FLOAT16] = "FP16",  [HARDTACK_BFLOAT16] = "BF16", [HARDTACK_FLOAT32] = "FP32",
      [HARDTACK_FLOAT64] = "FP64"};
  return names[ht_wire_type(type)];
}

bool ht_retype_array(ht_array* array, int32_t type, ht_failure* failure) {
  if (array->type == type) return true;
  ht_array old = *array;
  const bool is_converted = ht_convert_array(&old, type, array, failure);
  ht_free_array(&old);
  return is_converted;
}

size_t ht_element_count(const ht_array* array) {
  size_t count = 1;
  for (int axis = 0; axis < array->tensor.rank; ++axis) count *= (size_t)array->tensor.shape[axis];
  return count;
}

void ht_reply_tensor_head(ht_reply* reply, const hardtack_port* port,
                          const hardtack_tensor* shape) {
  ht_reply_text(reply, "{\"name\":");
  ht_reply_string(reply, port->name);
  ht_reply_text(reply, ",\"datatype\":\"");
  ht_reply_text(reply, ht_datatype_name(port->type));
  ht_reply_text(reply, "\",\"shape\":[");
  for (int axis = 0; axis < shape->rank; ++axis) {
    if (axis > 0) ht_reply_text(reply, ",");
    ht_reply_integer(reply, shape->shape[axis]);
  }
  ht_reply_text(reply, "]");
}
