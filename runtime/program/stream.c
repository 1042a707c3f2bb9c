#include "stream.h"

#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "growing.h"

bool ht_is_state(const hardtack_model* model, int input) {
  for (int i = 0; i < model->state_count; ++i) {
    if (model->states[i].input == input) return true;
  }
  return false;
}

static bool is_gathered(const ht_stream* stream, int output) {
  const hardtack_model* model = stream->session->model;
  for (int i = 0; i < model->state_count; ++i) {
    if (model->states[i].output == output) return false;
  }
  return stream->steps > 0;
}

static bool has_shape(const hardtack_tensor* tensor, int32_t rank, const int64_t* shape) {
  return tensor->rank == rank && memcmp(tensor->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

/* Replaces a tensor's memory by enough for this shape. */
static bool reallocate(hardtack_tensor* tensor, const hardtack_port* port, int32_t rank,
                       const int64_t* shape, ht_failure* failure) {
  ht_array array = {port->type, {.rank = rank}};
  memcpy(array.tensor.shape, shape, (size_t)rank * sizeof *shape);
  if (!ht_measure_array(&array)) return ht_fail_for_memory(failure, SIZE_MAX);
  if (!ht_allocate_array(&array, failure)) return false;
  free(tensor->data);
  *tensor = array.tensor;
  return true;
}

/* Sets aside the inputs that hold many steps, and gives each of them room for one. */
static bool find_steps(ht_stream* stream, ht_failure* failure) {
  const hardtack_model* model = stream->session->model;
  for (int i = 0; i < model->input_count; ++i) {
    const hardtack_port* port = model->inputs[i];
    hardtack_tensor* input = &stream->session->inputs[i];
    if (input->rank <= port->rank) continue;
    const int64_t steps = input->shape[0];
    if (steps == 0) return ht_fail(failure, "give one at least", "'%s' has no steps", port->name);
    if (stream->steps > 0 && steps != stream->steps) {
      return ht_fail(failure, "give all inputs as many steps, or one value for all steps",
                     "'%s' has %lld steps, but an input before it has %lld", port->name,
                     (long long)steps, (long long)stream->steps);
    }
    stream->steps = steps;
    stream->stacked[i] = *input;
    input->data = NULL;
    if (!reallocate(input, port, port->rank, stream->stacked[i].shape + 1, failure)) return false;
  }
  return true;
}

size_t ht_shape_missing_state(ht_session* session) {
  const hardtack_model* model = session->model;
  size_t bytes = 0;
  ht_collect_dims(session);
  for (int i = 0; i < model->state_count; ++i) {
    const hardtack_feedback* state = &model->states[i];
    if (session->inputs[state->input].data != NULL) continue;
    const hardtack_port* port = model->inputs[state->input];
    ht_array array = {port->type, {.rank = port->rank}};
    for (int axis = 0; axis < port->rank; ++axis) {
      const hardtack_axis* size = &state->reset_axes[axis];
      array.tensor.shape[axis] = size->dim >= 0 ? session->dims[size->dim] : size->extent;
    }
    if (!ht_measure_array(&array) || array.tensor.bytes >= SIZE_MAX - bytes) return SIZE_MAX;
    session->inputs[state->input] = array.tensor;
    bytes += array.tensor.bytes;
  }
  ht_collect_dims(session);
  return bytes;
}

bool ht_reset_missing_state(ht_session* session, ht_failure* failure) {
  if (ht_shape_missing_state(session) == SIZE_MAX) return ht_fail_for_memory(failure, SIZE_MAX);
  for (int i = 0; i < session->model->state_count; ++i) {
    hardtack_tensor* input = &session->inputs[session->model->states[i].input];
    if (input->data == NULL) input->data = calloc(input->bytes + 1, 1);
    if (input->data == NULL) return ht_fail_for_memory(failure, input->bytes);
  }
  return true;
}

/* Doubles the room when it runs out, so that a row is copied only about once more in all. */
static bool make_room(ht_session* session, ht_failure* failure) {
  const hardtack_model* model = session->model;
  const int64_t room = session->context.state_room, needed = ht_needed_room(session);
  const int64_t new_room = needed < INT32_MAX / 2 ? 2 * needed : INT32_MAX;
  if (needed <= room) return true;
  for (int i = 0; i < model->state_count; ++i) {
    const int input = model->states[i].input, axis = ht_growing_axis(model, i);
    void* old = session->inputs[input].data;
    if (axis < 0) continue;
    if (!ht_change_room(&session->inputs[input], model->inputs[input]->type, axis, room, new_room,
                        failure)) {
      return false;
    }
    free(old);
  }
  session->context.state_room = new_room;
  return true;
}

/* As ht_prepare_session(), but an output that grows in place borrows the memory of its input. */
static bool prepare_step(ht_session* session, ht_failure* failure) {
  if (!ht_size_session(session, failure) || !make_room(session, failure)) return false;
  for (int i = 0; i < session->model->output_count; ++i) {
    const int state = ht_state_growing_into(session->model, i);
    if (state >= 0) {
      const hardtack_tensor* input = &session->inputs[session->model->states[state].input];
      session->outputs[i].data = input->data;
      session->outputs[i].bytes = input->bytes;
    } else if (!ht_allocate_output(session, i, failure)) {
      return false;
    }
  }
  return true;
}

static bool feed_back(ht_session* session, ht_failure* failure) {
  const hardtack_model* model = session->model;
  bool is_resized = false;
  for (int i = 0; i < model->state_count; ++i) {
    const hardtack_port* port = model->inputs[model->states[i].input];
    hardtack_tensor* input = &session->inputs[model->states[i].input];
    const hardtack_tensor* output = &session->outputs[model->states[i].output];
    if (ht_growing_axis(model, i) >= 0) {
      is_resized = true;
      *input = *output;
      continue;
    }
    if (!has_shape(input, output->rank, output->shape)) {
      is_resized = true;
      if (!reallocate(input, port, output->rank, output->shape, failure)) return false;
    }
    if (input->bytes > 0) memcpy(input->data, output->data, input->bytes);
  }
  return !is_resized || prepare_step(session, failure);
}

static void take_inputs(const ht_stream* stream, int64_t step) {
  for (int i = 0; i < stream->session->model->input_count; ++i) {
    const hardtack_tensor* input = &stream->session->inputs[i];
    const char* steps = stream->stacked[i].data;
    if (steps != NULL) memcpy(input->data, steps + (size_t)step * input->bytes, input->bytes);
  }
}

static bool gather_output(const ht_stream* stream, int index, int64_t step, ht_failure* failure) {
  const hardtack_port* port = stream->session->model->outputs[index];
  const hardtack_tensor* output = &stream->session->outputs[index];
  hardtack_tensor* all = &stream->outputs[index];
  if (all->data == NULL && output->rank < HARDTACK_MAX_RANK) {
    int64_t shape[HARDTACK_MAX_RANK] = {stream->steps};
    memcpy(shape + 1, output->shape, (size_t)output->rank * sizeof *shape);
    if (!reallocate(all, port, output->rank + 1, shape, failure)) return false;
  }
  if (!has_shape(output, all->rank - 1, all->shape + 1)) {
    return ht_fail(failure, "run one step at a time, with --resume",
                   "the steps of '%s' cannot be stacked, as their shapes differ", port->name);
  }
  const size_t bytes = all->bytes / (size_t)stream->steps;
  if (bytes > 0) memcpy((char*)all->data + (size_t)step * bytes, output->data, bytes);
  return true;
}

static bool run_step(const ht_stream* stream, int64_t step, bool is_first, ht_failure* failure) {
  ht_session* session = stream->session;
  take_inputs(stream, step);
  if (!is_first) ++session->context.seed;
  const bool is_ready = is_first ? prepare_step(session, failure) : feed_back(session, failure);
  if (!is_ready || !ht_run_session(session, failure)) return false;
  for (int i = 0; i < session->model->output_count; ++i) {
    if (ht_state_growing_into(session->model, i) >= 0) continue;
    if (!is_gathered(stream, i)) {
      stream->outputs[i] = session->outputs[i];
    } else if (!gather_output(stream, i, step, failure)) {
      return false;
    }
  }
  return true;
}

static bool copy_grown_state(const ht_stream* stream, ht_failure* failure) {
  const ht_session* session = stream->session;
  for (int i = 0; i < session->model->state_count; ++i) {
    const int output = session->model->states[i].output, axis = ht_growing_axis(session->model, i);
    hardtack_tensor dense = session->outputs[output];
    if (axis < 0) continue;
    if (!ht_change_room(&dense, session->model->outputs[output]->type, axis,
                        session->context.state_room, 0, failure)) {
      return false;
    }
    stream->outputs[output] = dense;
  }
  return true;
}

bool ht_run_stream(ht_stream* stream, ht_session* session, uint64_t repeat, ht_failure* failure) {
  const hardtack_model* model = session->model;
  *stream = (ht_stream){
      .session = session,
      .stacked = calloc((size_t)model->input_count, sizeof(hardtack_tensor)),
      .outputs = calloc((size_t)model->output_count, sizeof(hardtack_tensor)),
  };
  if (stream->stacked == NULL || stream->outputs == NULL) {
    return ht_fail_for_memory(failure, sizeof(hardtack_tensor));
  }
  if (!find_steps(stream, failure) || !ht_reset_missing_state(session, failure)) return false;
  uint64_t done = 0;
  for (uint64_t pass = 0; pass < repeat; ++pass) {
    for (int64_t step = 0; step == 0 || step < stream->steps; ++step, ++done) {
      if (run_step(stream, step, done == 0, failure)) continue;
      return ht_fail_within(failure, "step %llu", (unsigned long long)done);
    }
  }
  return copy_grown_state(stream, failure);
}

void ht_close_stream(ht_stream* stream) {
  const hardtack_model* model = stream->session->model;
  for (int i = 0; stream->stacked != NULL && i < model->input_count; ++i)
    free(stream->stacked[i].data);
  for (int i = 0; stream->outputs != NULL && i < model->output_count; ++i) {
    const bool grows = ht_state_growing_into(model, i) >= 0;
    if (grows) stream->session->outputs[i].data = NULL;
    if (grows || is_gathered(stream, i)) free(stream->outputs[i].data);
  }
  free(stream->stacked);
  free(stream->outputs);
}
