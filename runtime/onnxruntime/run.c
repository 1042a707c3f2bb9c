#include "run.h"

#include <stdlib.h>
#include <string.h>

#include "convert.h"
#include "session.h"
#include "settings.h"
#include "status.h"

struct ort_lane {
  ort_lane* next;
  ht_session call; /* It keeps its workspace from run to run. */
  /* These hold something only during a run. */
  const OrtValue** inputs; /* for each of the session's */
  OrtValue** written;      /* for each of the model's outputs: the tensor that it is written to */
  OrtValue** results;      /* for each of the session's outputs that is asked for */
};

void ort_free_lanes(ort_lane* first) {
  while (first != NULL) {
    ort_lane* lane = first;
    first = lane->next;
    ht_close_session(&lane->call);
    free(lane->inputs);
    free(lane->written);
    free(lane->results);
    free(lane);
  }
}

static ort_lane* new_lane(const OrtSession* session) {
  ort_lane* lane = calloc(1, sizeof *lane);
  if (lane == NULL) return NULL;
  ht_failure failure;
  const bool is_open = ht_open_session(&lane->call, session->model, &failure);
  ht_lend_threads(session->threads, &lane->call.context);
  lane->inputs = calloc(session->inputs.count + 1, sizeof *lane->inputs);
  lane->written = calloc((size_t)session->model->output_count, sizeof *lane->written);
  lane->results = calloc(session->outputs.count, sizeof *lane->results);
  if (is_open && lane->inputs != NULL && lane->written != NULL && lane->results != NULL)
    return lane;
  ort_free_lanes(lane);
  return NULL;
}

static ort_lane* take_lane(OrtSession* session) {
  ht_take_lock(&session->lock);
  ort_lane* lane = session->idle_lanes;
  if (lane != NULL) session->idle_lanes = lane->next;
  const uint64_t seed = session->runs++;
  ht_leave_lock(&session->lock);
  if (lane == NULL) lane = new_lane(session);
  if (lane != NULL) lane->call.context.seed = seed;
  return lane;
}

static void release_all(OrtValue** values, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    ort_ReleaseValue(values[i]);
    values[i] = NULL;
  }
}

static void return_lane(OrtSession* session, ort_lane* lane) {
  const hardtack_model* model = session->model;
  for (int i = 0; i < model->input_count; ++i) {
    const uint32_t packed = HARDTACK_SEQUENCE | HARDTACK_OPTIONAL | HARDTACK_SHAPES;
    if (model->inputs[i]->flags & packed) free(lane->call.inputs[i].data);
    lane->call.inputs[i].data = NULL;
  }
  for (int i = 0; i < model->output_count; ++i) lane->call.outputs[i].data = NULL;
  memset(lane->inputs, 0, session->inputs.count * sizeof *lane->inputs);
  release_all(lane->written, (size_t)model->output_count);
  release_all(lane->results, session->outputs.count);

  ht_take_lock(&session->lock);
  lane->next = session->idle_lanes;
  session->idle_lanes = lane;
  ht_leave_lock(&session->lock);
}

/* The place of a name that check_outputs() has accepted. */
static size_t output_index(const OrtSession* session, const char* name) {
  size_t index = 0;
  ort_find_port(&session->outputs, name, &index);
  return index;
}

static OrtStatus* check_outputs(const OrtSession* session, const ort_request* request) {
  if (request->output_count == 0) return ort_fail(ORT_INVALID_ARGUMENT, "no output is asked for");
  for (size_t i = 0; i < request->output_count; ++i) {
    size_t index = 0;
    ORT_TRY(ort_find_port(&session->outputs, request->output_names[i], &index));
  }
  return NULL;
}

static OrtStatus* set_inputs(const OrtSession* session, const ort_request* request,
                             ort_lane* lane) {
  for (size_t i = 0; i < request->input_count; ++i) {
    size_t index = 0;
    ORT_TRY(ort_find_port(&session->inputs, request->input_names[i], &index));
    if (request->inputs[i] == NULL) {
      return ort_fail(ORT_INVALID_ARGUMENT, "input '%s' is null", request->input_names[i]);
    }
    lane->inputs[index] = request->inputs[i];
  }
  for (size_t i = 0; i < session->inputs.count; ++i) {
    const ort_port* port = &session->inputs.all[i];
    ORT_TRY(ort_convert_input(port, lane->inputs[i], &lane->call.inputs[port->place]));
  }
  return NULL;
}

static bool can_hold(const OrtValue* value, int32_t type, const hardtack_tensor* tensor) {
  if (!ort_is_tensor(value) || value->array.type != type) return false;
  const hardtack_tensor* own = &value->array.tensor;
  return own->rank == tensor->rank && (own->data != NULL || own->bytes == 0) &&
         memcmp(own->shape, tensor->shape, (size_t)own->rank * sizeof *own->shape) == 0;
}

static bool overlap(const hardtack_tensor* a, const hardtack_tensor* b) {
  const uintptr_t a_start = (uintptr_t)a->data;
  const uintptr_t b_start = (uintptr_t)b->data;
  return a_start < b_start + b->bytes && b_start < a_start + a->bytes;
}

/* A program may well hand a recurrent model one buffer as its old and its new state. */
static bool is_free_to_write(const OrtValue* value, const ort_lane* lane) {
  const hardtack_tensor* tensor = &value->array.tensor;
  for (int i = 0; i < lane->call.model->input_count; ++i) {
    if (overlap(tensor, &lane->call.inputs[i])) return false;
  }
  for (int i = 0; i < lane->call.model->output_count; ++i) {
    if (lane->written[i] != NULL && overlap(tensor, &lane->written[i]->array.tensor)) return false;
  }
  return (uintptr_t)tensor->data % ort_element_bytes(value->array.type) == 0;
}

/* The model writes straight into the program's tensors where it can, and else into new ones. */
static OrtStatus* set_outputs(const OrtSession* session, const ort_request* request,
                              ort_lane* lane) {
  hardtack_tensor* tensors = lane->call.outputs;
  for (size_t i = 0; i < request->output_count; ++i) {
    const OrtValue* given = request->outputs[i];
    if (given == NULL) continue;
    const ort_port* port = &session->outputs.all[output_index(session, request->output_names[i])];
    if (ort_is_plain(port) && !(port->flags & HARDTACK_DATA_DEPENDENT) &&
        lane->written[port->place] == NULL &&
        can_hold(given, port->type.tensor.type, &tensors[port->place]) &&
        is_free_to_write(given, lane)) {
      lane->written[port->place] = ort_share_value(given);
    }
  }
  for (int i = 0; i < session->model->output_count; ++i) {
    const hardtack_port* port = session->model->outputs[i];
    if (port->flags & HARDTACK_DATA_DEPENDENT) continue;
    if (lane->written[i] == NULL) {
      ORT_TRY(ort_new_tensor(&(ht_array){port->type, tensors[i]}, &lane->written[i]));
    }
    tensors[i].data = lane->written[i]->array.tensor.data;
  }
  return NULL;
}

static OrtStatus* refuse_output(const char* name, const OrtValue* result) {
  ht_text shape = {""};
  ht_append_shape(&shape, &result->array.tensor);
  return ort_fail(ORT_INVALID_ARGUMENT,
                  "the value given for output '%s' is not a tensor of its type and shape, %s", name,
                  shape.chars);
}

static OrtStatus* make_results(const OrtSession* session, const ort_request* request,
                               ort_lane* lane) {
  for (size_t i = 0; i < request->output_count; ++i) {
    const size_t index = output_index(session, request->output_names[i]);
    const ort_port* port = &session->outputs.all[index];
    OrtValue** result = &lane->results[index];
    if (*result == NULL && ort_is_plain(port))
      *result = ort_share_value(lane->written[port->place]);
    if (*result == NULL) {
      ORT_TRY(ort_convert_output(port, &lane->call.outputs[port->place], result));
    }
    const OrtValue* given = request->outputs[i];
    if (given == NULL || (request->may_replace != NULL && request->may_replace[i])) continue;
    if (!ort_is_tensor(*result)) return ort_not_implemented("filling a sequence or an optional");
    if (!can_hold(given, (*result)->array.type, &(*result)->array.tensor)) {
      return refuse_output(port->name, *result);
    }
  }
  return NULL;
}

static void hand_over(OrtValue* result, OrtValue** output) {
  const hardtack_tensor* tensor = &result->array.tensor;
  if (*output == result) return;
  if (ort_is_tensor(result) && can_hold(*output, result->array.type, tensor)) {
    if (tensor->bytes > 0) memmove((*output)->array.tensor.data, tensor->data, tensor->bytes);
  } else {
    ort_ReleaseValue(*output);
    *output = ort_share_value(result);
  }
}

static OrtStatus* run_in_lane(const OrtSession* session, const ort_request* request,
                              ort_lane* lane) {
  ht_failure failure;
  ORT_TRY(set_inputs(session, request, lane));
  if (!ht_size_session(&lane->call, &failure)) return ort_status_of(&failure);
  ORT_TRY(set_outputs(session, request, lane));
  if (!ht_run_session(&lane->call, &failure)) return ort_status_of(&failure);
  ORT_TRY(make_results(session, request, lane));
  for (size_t i = 0; i < request->output_count; ++i) {
    hand_over(lane->results[output_index(session, request->output_names[i])], &request->outputs[i]);
  }
  return NULL;
}

OrtStatus* ort_run_request(OrtSession* session, const ort_request* request) {
  ORT_TRY(check_outputs(session, request));
  const OrtRunOptions* options = request->options;
  if (options != NULL && __atomic_load_n(&options->is_terminated, __ATOMIC_RELAXED)) {
    return ort_fail(ORT_FAIL, "the run options say to terminate");
  }
  ort_lane* lane = take_lane(session);
  if (lane == NULL) return ort_out_of_memory();
  OrtStatus* status = run_in_lane(session, request, lane);
  return_lane(session, lane);
  return status;
}

OrtStatus* ort_Run(OrtSession* session, const OrtRunOptions* options,
                   const char* const* input_names, const OrtValue* const* inputs,
                   size_t input_count, const char* const* output_names, size_t output_count,
                   OrtValue** outputs) {
  const ort_request request = {options,      input_count,  input_names, inputs,
                               output_count, output_names, outputs,     NULL};
  return ort_run_request(session, &request);
}
