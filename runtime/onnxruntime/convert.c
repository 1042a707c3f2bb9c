#include "convert.h"

#include <stdlib.h>

#include "packing.h"
#include "status.h"

static bool is_packed(const ort_port* port) {
  return (port->flags & (HARDTACK_SEQUENCE | HARDTACK_OPTIONAL)) != 0;
}

bool ort_is_plain(const ort_port* port) { return !is_packed(port) && port->labelled == NULL; }

static const char* name_of_type(int32_t type) {
  return type == ORT_STRING ? "string" : ht_type_by_number(type)->name;
}

static OrtStatus* check_type(const ort_port* port, const OrtValue* value) {
  const bool takes_sequence = (port->flags & HARDTACK_SEQUENCE) != 0;
  const bool holds_maps = value->item_count > 0 && value->items[0]->kind == ORT_MAP;
  if (value->kind != (takes_sequence ? ORT_SEQUENCE : ORT_TENSOR) || holds_maps) {
    return ort_fail(ORT_INVALID_ARGUMENT, "input '%s' must be a %s", port->name,
                    takes_sequence ? "sequence of tensors" : "tensor");
  }
  if (value->array.type == port->type.tensor.type) return NULL;
  return ort_fail(ORT_INVALID_ARGUMENT, "input '%s' must be of %s, not %s", port->name,
                  name_of_type(port->type.tensor.type), name_of_type(value->array.type));
}

static OrtStatus* check_shape(const ort_port* port, const hardtack_tensor* given) {
  const OrtTensorTypeAndShapeInfo* type = &port->type.tensor;
  bool fits = given->rank == type->rank;
  for (int axis = 0; fits && axis < type->rank; ++axis) {
    fits = type->shape[axis] == HARDTACK_DYNAMIC || type->shape[axis] == given->shape[axis];
  }
  if (fits) return NULL;

  hardtack_tensor wanted = {.rank = type->rank};
  for (int axis = 0; axis < type->rank; ++axis) wanted.shape[axis] = type->shape[axis];
  ht_text shapes = {""};
  ht_append_shape(&shapes, &wanted);
  ht_append(&shapes, ", not ");
  ht_append_shape(&shapes, given);
  return ort_fail(ORT_INVALID_ARGUMENT, "input '%s' must have the shape %s", port->name,
                  shapes.chars);
}

static OrtStatus* pack(const ht_array* arrays, size_t count, bool is_absent,
                       hardtack_tensor pair[2]) {
  ht_failure failure;
  return ht_pack(arrays, count, is_absent, pair, &failure) ? NULL : ort_status_of(&failure);
}

static OrtStatus* pack_sequence(const OrtValue* sequence, hardtack_tensor pair[2]) {
  ht_array* arrays = calloc(sequence->item_count + 1, sizeof *arrays);
  if (arrays == NULL) return ort_out_of_memory();
  for (size_t i = 0; i < sequence->item_count; ++i) arrays[i] = sequence->items[i]->array;
  OrtStatus* status = pack(arrays, sequence->item_count, false, pair);
  free(arrays);
  return status;
}

OrtStatus* ort_convert_input(const ort_port* port, const OrtValue* value,
                             hardtack_tensor* tensors) {
  if (value == NULL || value->is_absent) {
    if (port->flags & HARDTACK_OPTIONAL) return pack(NULL, 0, true, tensors);
    return ort_fail(ORT_RUNTIME_EXCEPTION, "input '%s' is missing", port->name);
  }
  ORT_TRY(check_type(port, value));
  if (value->kind == ORT_SEQUENCE) return pack_sequence(value, tensors);
  if (is_packed(port)) return pack(&value->array, 1, false, tensors);
  ORT_TRY(check_shape(port, &value->array.tensor));
  *tensors = value->array.tensor;
  const uintptr_t misalignment = (uintptr_t)tensors->data % ort_element_bytes(value->array.type);
  if (tensors->bytes == 0 || (tensors->data != NULL && misalignment == 0)) return NULL;
  return ort_fail(ORT_INVALID_ARGUMENT, "the memory of input '%s' is null, or not aligned for %s",
                  port->name, name_of_type(value->array.type));
}

static OrtStatus* unpack(const ort_port* port, const hardtack_tensor pair[2], OrtValue** out) {
  const int32_t type = port->type.tensor.type;
  const size_t count = ht_packed_count(pair);
  const bool is_sequence = (port->flags & HARDTACK_SEQUENCE) != 0;
  const bool is_absent = count == 0 && pair[1].shape[0] > 0;
  OrtValue** items = out;
  if (is_sequence || is_absent) {
    ORT_TRY(ort_new_container(is_sequence ? ORT_SEQUENCE : ORT_TENSOR, count, out));
    (*out)->is_absent = is_absent;
    (*out)->array.type = type;
    items = (*out)->items;
  }
  ht_array* arrays = calloc(count + 1, sizeof *arrays);
  if (arrays == NULL) return ort_out_of_memory();
  ht_unpack(pair, type, arrays);
  OrtStatus* status = NULL;
  for (size_t i = 0; status == NULL && i < count; ++i) {
    status = ort_copy_tensor(&arrays[i], &items[i]);
  }
  free(arrays);
  return status;
}

static OrtStatus* make_strings(const ort_labelled_output* labelled,
                               const hardtack_tensor* positions, OrtValue** out) {
  ORT_TRY(ort_new_tensor(&(ht_array){ORT_STRING, *positions}, out));
  const char** texts = (*out)->array.tensor.data;
  const size_t count = (*out)->array.tensor.bytes / sizeof *texts;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t position = ((const uint64_t*)positions->data)[i];
    if (position >= labelled->class_count) return ort_fail(ORT_FAIL, "a label is of no class");
    texts[i] = labelled->classes[position].text;
  }
  return NULL;
}

static OrtStatus* make_map(const ort_labelled_output* labelled, const float* scores,
                           OrtValue** out) {
  const bool has_texts = labelled->classes[0].text != NULL;
  const hardtack_tensor vector = {.rank = 1, .shape = {(int64_t)labelled->class_count}};
  ORT_TRY(ort_new_container(ORT_MAP, 2, out));
  OrtValue** items = (*out)->items;
  ORT_TRY(ort_new_tensor(&(ht_array){has_texts ? ORT_STRING : HARDTACK_INT64, vector}, &items[0]));
  ORT_TRY(ort_new_tensor(&(ht_array){HARDTACK_FLOAT32, vector}, &items[1]));
  void* keys = items[0]->array.tensor.data;
  float* values = items[1]->array.tensor.data;
  for (size_t i = 0; i < labelled->class_count; ++i) {
    const ort_class* label = &labelled->classes[i];
    if (has_texts) {
      ((const char**)keys)[i] = label->text;
    } else {
      ((int64_t*)keys)[i] = label->number;
    }
    values[i] = scores[label->position];
  }
  return NULL;
}

static OrtStatus* make_maps(const ort_labelled_output* labelled, const hardtack_tensor* scores,
                            OrtValue** out) {
  const size_t rows = (size_t)scores->shape[0];
  ORT_TRY(ort_new_container(ORT_SEQUENCE, rows, out));
  (*out)->array.type = HARDTACK_FLOAT32;
  for (size_t row = 0; row < rows; ++row) {
    const float* first = (const float*)scores->data + row * (size_t)scores->shape[1];
    ORT_TRY(make_map(labelled, first, &(*out)->items[row]));
  }
  return NULL;
}

OrtStatus* ort_convert_output(const ort_port* port, const hardtack_tensor* tensors,
                              OrtValue** out) {
  if (is_packed(port)) return unpack(port, tensors, out);
  if (port->labelled == NULL) {
    return ort_copy_tensor(&(ht_array){port->type.tensor.type, *tensors}, out);
  }
  return port->labelled->is_maps ? make_maps(port->labelled, tensors, out)
                                 : make_strings(port->labelled, tensors, out);
}
