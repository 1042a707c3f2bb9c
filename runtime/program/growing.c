#include "growing.h"

#include <string.h>

#include "array.h"

int ht_growing_axis(const hardtack_model* model, int state) {
  const bool is_listed =
      model->size > offsetof(hardtack_model, growing_axes) && model->growing_axes != NULL;
  return is_listed ? model->growing_axes[state] : -1;
}

int ht_state_growing_into(const hardtack_model* model, int output) {
  for (int i = 0; i < model->state_count; ++i) {
    if (model->states[i].output == output && ht_growing_axis(model, i) >= 0) return i;
  }
  return -1;
}

int64_t ht_needed_room(const ht_session* session) {
  int64_t most = 0;
  for (int i = 0; i < session->model->state_count; ++i) {
    const int axis = ht_growing_axis(session->model, i);
    const hardtack_tensor* output = &session->outputs[session->model->states[i].output];
    if (axis >= 0 && output->shape[axis] > most) most = output->shape[axis];
  }
  return most;
}

bool ht_change_room(hardtack_tensor* tensor, int32_t type, int axis, int64_t room, int64_t new_room,
                    ht_failure* failure) {
  const size_t rows = (size_t)tensor->shape[axis];
  const size_t from = room > 0 ? (size_t)room : rows, to = new_room > 0 ? (size_t)new_room : rows;
  ht_array array = {type, *tensor};
  array.tensor.shape[axis] = new_room > 0 ? new_room : tensor->shape[axis];
  if (!ht_measure_array(&array)) return ht_fail_for_memory(failure, SIZE_MAX);
  if (!ht_allocate_array(&array, failure)) return false;
  if (rows > 0 && array.tensor.bytes > 0) {
    size_t runs = 1;
    for (int outer = 0; outer < axis; ++outer) runs *= (size_t)tensor->shape[outer];
    const size_t row_bytes = array.tensor.bytes / runs / to;
    for (size_t run = 0; run < runs; ++run) {
      memcpy((char*)array.tensor.data + run * to * row_bytes,
             (const char*)tensor->data + run * from * row_bytes, rows * row_bytes);
    }
  }
  tensor->data = array.tensor.data;
  tensor->bytes = array.tensor.bytes;
  return true;
}
