/* A worker: it runs the models on requests, within a limit of memory. */
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "catalogue.h"
#include "hardtack_pool.h"
#include "infer_response.h"
#include "pages.h"

enum {
  /* A tensor's entry has about a dozen values and its shape. The rest are for parameters. */
  TOKENS_PER_PORT = 64,
  SPARE_TOKENS = 1024,
  REPLY_BYTES_PER_BYTE = 17, /* a narrow float, written out */
  REPLY_SPARE_BYTES = 1 << 16,
  TOO_LARGE = -1 /* as the status of a failure */
};

typedef struct runner {
  ht_session session;
  size_t max_run_bytes; /* of the workspace and the outputs together */
  size_t max_reply_bytes;
} runner;

struct ht_worker {
  runner* runners; /* one for each model */
  int count;
  hardtack_pool* pool;
  void* workspace; /* lent to one session at a time, and kept from request to request */
  size_t workspace_bytes;
  ht_json json;
  ht_wanted_output* wanted;
};

static size_t saturating_sum(size_t a, size_t b) { return a > SIZE_MAX - b ? SIZE_MAX : a + b; }

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

static bool is_in_workspace(const hardtack_port* output) {
  return (output->flags & HARDTACK_DATA_DEPENDENT) != 0;
}

/* At the session's `dims`; 0 if the model cannot run at those. */
static size_t measure_outputs(ht_session* session) {
  const hardtack_model* model = session->model;
  if (model->output_shapes(session->dims, session->outputs) != HARDTACK_OK) return 0;
  size_t bytes = 0;
  for (int i = 0; i < model->output_count; ++i) {
    if (!is_in_workspace(model->outputs[i]))
      bytes = saturating_sum(bytes, session->outputs[i].bytes);
  }
  return bytes;
}

/* Whatever the limit, a model may run at the sizes that it was built for. */
static void set_limits(runner* r, size_t limit) {
  ht_session* session = &r->session;
  const hardtack_model* model = session->model;
  for (int i = 0; i < model->dim_count; ++i)
    session->dims[i] = model->dims[i].max < INT32_MAX ? model->dims[i].max : model->dims[i].typical;
  const size_t outputs = measure_outputs(session);
  const size_t workspace = model->workspace_bytes(session->dims, session->context.threads);
  const size_t text =
      outputs < SIZE_MAX / REPLY_BYTES_PER_BYTE ? outputs * REPLY_BYTES_PER_BYTE : SIZE_MAX;
  r->max_run_bytes = larger(limit, saturating_sum(workspace, outputs));
  r->max_reply_bytes = larger(limit, saturating_sum(text, REPLY_SPARE_BYTES));
}

static bool start_pool(ht_worker* worker, int threads, ht_failure* failure) {
  if (threads == 1) return true;
  worker->pool = hardtack_pool_create(threads);
  if (worker->pool != NULL) return true;
  ht_fail(failure, "ask for fewer with --threads", "cannot start %d threads", threads);
  failure->status = HT_EXIT_ENVIRONMENT;
  return false;
}

/* A model looks at the CPU before its arguments, and with no workspace it cannot start to run. */
static bool check_cpu(ht_session* session, ht_failure* failure) {
  const hardtack_model* model = session->model;
  const int status = model->invoke(&session->context, session->inputs, session->outputs, NULL);
  return status != HARDTACK_UNSUPPORTED_CPU || ht_fail_for_cpu(failure, model->cpu);
}

static bool equip(ht_worker* worker, const ht_service* service, int threads, ht_failure* failure) {
  int ports = 0;
  for (int i = 0; i < service->count; ++i) {
    const int count = service->models[i]->input_count + service->models[i]->output_count;
    if (count > ports) ports = count;
  }
  worker->runners = calloc((size_t)service->count, sizeof(runner));
  worker->wanted = calloc((size_t)ports + 1, sizeof(ht_wanted_output));
  if (worker->runners == NULL || worker->wanted == NULL)
    return ht_fail_for_memory(failure, (size_t)service->count * sizeof(runner));
  if (!ht_open_json(&worker->json, SPARE_TOKENS + TOKENS_PER_PORT * ports, failure) ||
      !start_pool(worker, threads, failure)) {
    return false;
  }
  for (int i = 0; i < service->count; ++i) {
    runner* r = &worker->runners[worker->count++];
    if (!ht_open_session(&r->session, service->models[i], failure)) return false;
    if (!check_cpu(&r->session, failure)) return false;
    r->session.context.threads = threads;
    r->session.context.pool = worker->pool;
    r->session.context.parallel_for = worker->pool != NULL ? hardtack_pool_run : NULL;
    set_limits(r, service->max_run_bytes);
  }
  return true;
}

ht_worker* ht_open_worker(ht_service* service, int threads, ht_failure* failure) {
  ht_worker* worker = calloc(1, sizeof *worker);
  if (worker == NULL) {
    ht_fail_for_memory(failure, sizeof *worker);
  } else if (!equip(worker, service, threads, failure)) {
    ht_close_worker(worker);
    worker = NULL;
  }
  return worker;
}

void ht_close_worker(ht_worker* worker) {
  if (worker == NULL) return;
  for (int i = 0; i < worker->count; ++i) ht_close_session(&worker->runners[i].session);
  hardtack_pool_destroy(worker->pool);
  ht_free_pages(worker->workspace, worker->workspace_bytes);
  ht_close_json(&worker->json);
  free(worker->runners);
  free(worker->wanted);
  free(worker);
}

static bool refuse_size(const char* what, size_t limit, ht_failure* failure) {
  ht_fail(failure, "send less at a time, or raise the server's --max-run-memory",
          "%s would take more than %zu bytes of memory", what, limit);
  failure->status = TOO_LARGE;
  return false;
}

static bool lend_workspace(ht_worker* worker, ht_session* session, size_t bytes,
                           ht_failure* failure) {
  bytes = larger(bytes, HARDTACK_ALIGNMENT);
  if (bytes > worker->workspace_bytes) {
    ht_free_pages(worker->workspace, worker->workspace_bytes);
    worker->workspace = ht_allocate_pages(bytes);
    worker->workspace_bytes = worker->workspace != NULL ? bytes : 0;
  }
  session->context.workspace = worker->workspace;
  session->context.workspace_bytes = worker->workspace_bytes;
  return worker->workspace != NULL || ht_fail_for_memory(failure, bytes);
}

/* Shapes the state that the request left out, as after a reset. Gives its bytes. */
static size_t shape_missing_state(ht_session* session) {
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
    if (!ht_measure_array(&array)) return SIZE_MAX;
    session->inputs[state->input] = array.tensor;
    bytes = saturating_sum(bytes, array.tensor.bytes);
  }
  ht_collect_dims(session);
  return bytes;
}

static bool zero_missing_state(ht_session* session, ht_failure* failure) {
  for (int i = 0; i < session->model->state_count; ++i) {
    hardtack_tensor* input = &session->inputs[session->model->states[i].input];
    if (input->data == NULL) input->data = calloc(input->bytes + 1, 1);
    if (input->data == NULL) return ht_fail_for_memory(failure, input->bytes);
  }
  return true;
}

/* As ht_run_session(), but the workspace grows only up to `most`. */
static bool run_within(ht_worker* worker, runner* r, size_t most, ht_failure* failure) {
  ht_session* session = &r->session;
  for (;;) {
    hardtack_result result = {.size = sizeof result};
    const int status =
        session->model->invoke(&session->context, session->inputs, session->outputs, &result);
    if (status == HARDTACK_OK) return true;
    if (status != HARDTACK_WORKSPACE_TOO_SMALL) {
      const bool is_users = status == HARDTACK_BAD_SHAPE || status == HARDTACK_BAD_DATA;
      ht_fail(failure, "", "the model %s: %s", is_users ? "cannot run on this data" : "failed",
              result.message);
      if (!is_users) failure->status = HT_EXIT_BUG;
      return false;
    }
    const size_t had = worker->workspace_bytes;
    if (result.workspace_bytes > most || had >= most)
      return refuse_size("this run", r->max_run_bytes, failure);
    const size_t bytes = larger(result.workspace_bytes, had < most / 2 ? 2 * had : most);
    if (!lend_workspace(worker, session, bytes, failure)) return false;
  }
}

static bool run(ht_worker* worker, runner* r, ht_failure* failure) {
  ht_session* session = &r->session;
  /* Even an empty input can have axes that call for any amount, so measure before allocating. */
  const size_t state = shape_missing_state(session);
  const size_t outputs = measure_outputs(session);
  const size_t workspace = session->model->workspace_bytes(session->dims, session->context.threads);
  if (state > r->max_run_bytes || saturating_sum(workspace, outputs) > r->max_run_bytes)
    return refuse_size("this run", r->max_run_bytes, failure);
  return zero_missing_state(session, failure) &&
         lend_workspace(worker, session, workspace, failure) &&
         ht_prepare_session(session, failure) &&
         run_within(worker, r, r->max_run_bytes - outputs, failure);
}

/* The sizes beyond a shape's rank mean nothing, and might be left from another client's run. */
static void clear_unused_sizes(const ht_session* session) {
  for (int i = 0; i < session->model->output_count; ++i) {
    if (!(session->model->outputs[i]->flags & HARDTACK_SHAPES)) continue;
    hardtack_shape* shapes = session->outputs[i].data;
    for (int64_t row = 0; row < session->outputs[i].shape[0]; ++row) {
      for (int axis = 0; axis < HARDTACK_MAX_RANK; ++axis) {
        if (axis >= shapes[row].rank) shapes[row].sizes[axis] = 0;
      }
    }
  }
}

static void forget_request(ht_session* session) {
  const hardtack_model* model = session->model;
  for (int i = 0; i < model->input_count; ++i) free(session->inputs[i].data);
  for (int i = 0; i < model->output_count; ++i) {
    if (!is_in_workspace(model->outputs[i])) free(session->outputs[i].data);
  }
  memset(session->inputs, 0, (size_t)model->input_count * sizeof(hardtack_tensor));
  memset(session->outputs, 0, (size_t)model->output_count * sizeof(hardtack_tensor));
  session->context.workspace = NULL;
  session->context.workspace_bytes = 0;
}

static bool respond(const runner* r, const ht_order* order, ht_response* response,
                    ht_failure* failure) {
  clear_unused_sizes(&r->session);
  const size_t id_bytes = order->id.begin != NULL ? (size_t)(order->id.end - order->id.begin) : 0;
  ht_reply reply = {.limit = saturating_sum(r->max_reply_bytes, id_bytes)};
  int64_t json_bytes = -1;
  bool is_written = ht_write_infer_response(&r->session, order, &reply, &json_bytes, failure);
  if (reply.state == HT_REPLY_OVER_LIMIT)
    is_written = refuse_size("the response", r->max_reply_bytes, failure);
  if (reply.state == HT_REPLY_OUT_OF_MEMORY) is_written = ht_fail_for_memory(failure, reply.room);
  if (!is_written) {
    free(reply.bytes);
    return false;
  }
  *response =
      ht_finish_reply(&reply, 200, json_bytes < 0 ? HT_JSON_TYPE : "application/octet-stream");
  response->json_bytes = json_bytes;
  return true;
}

static ht_response response_to(ht_failure* failure) {
  if (failure->hint.chars[0] != '\0') ht_append(&failure->message, "; %s", failure->hint.chars);
  switch (failure->status) {
    case HT_EXIT_USER: return ht_error_response(400, failure->message.chars);
    case TOO_LARGE: return ht_error_response(413, failure->message.chars);
    case HT_EXIT_ENVIRONMENT: return ht_error_response(503, failure->message.chars);
    default: return ht_error_response(500, failure->message.chars);
  }
}

ht_response ht_infer(ht_worker* worker, const ht_request* request) {
  runner* r = &worker->runners[request->route.model];
  ht_order order = {.outputs = worker->wanted};
  ht_failure failure;
  ht_response response;
  const bool is_done =
      ht_read_infer_request(request, &worker->json, &r->session, &order, &failure) &&
      run(worker, r, &failure) && respond(r, &order, &response, &failure);
  forget_request(&r->session);
  return is_done ? response : response_to(&failure);
}
