/* A worker: it runs the models on requests, within a limit of memory. */
#include <stdlib.h>
#include <string.h>

#include "catalogue.h"
#include "hardtack_pool.h"
#include "infer_response.h"
#include "pages.h"
#include "stream.h"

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
  hardtack_context context; /* its threads and its workspace, lent to one session at a time */
  ht_json json;
  ht_wanted_output* wanted;
};

static size_t saturating_sum(size_t a, size_t b) { return a > SIZE_MAX - b ? SIZE_MAX : a + b; }

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

/* At the session's `dims`; 0 if the model cannot run at those. */
static size_t measure_outputs(ht_session* session) {
  const hardtack_model* model = session->model;
  if (model->output_shapes(session->dims, session->outputs) != HARDTACK_OK) return 0;
  size_t bytes = 0;
  for (int i = 0; i < model->output_count; ++i) {
    if (ht_owns_output(model->outputs[i])) bytes = saturating_sum(bytes, session->outputs[i].bytes);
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
  worker->context.threads = threads;
  if (!ht_open_json(&worker->json, SPARE_TOKENS + TOKENS_PER_PORT * ports, failure) ||
      !ht_start_threads(&worker->context, failure)) {
    return false;
  }
  for (int i = 0; i < service->count; ++i) {
    runner* r = &worker->runners[worker->count++];
    if (!ht_open_session(&r->session, service->models[i], failure)) return false;
    if (!check_cpu(&r->session, failure)) return false;
    r->session.context.threads = threads;
    r->session.context.pool = worker->context.pool;
    r->session.context.parallel_for = worker->context.parallel_for;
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
  hardtack_pool_destroy(worker->context.pool);
  ht_free_pages(worker->context.workspace, worker->context.workspace_bytes);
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

/* Leaves `from` with none. */
static void move_workspace(hardtack_context* from, hardtack_context* to) {
  to->workspace = from->workspace;
  to->workspace_bytes = from->workspace_bytes;
  from->workspace = NULL;
  from->workspace_bytes = 0;
}

/* A session would double one that is too small. With none, it makes one of the very size. */
static void drop_small_workspace(hardtack_context* context, size_t needed) {
  if (needed <= context->workspace_bytes) return;
  ht_free_pages(context->workspace, context->workspace_bytes);
  context->workspace = NULL;
  context->workspace_bytes = 0;
}

static bool run(runner* r, ht_failure* failure) {
  ht_session* session = &r->session;
  /* Even an empty input can have axes that call for any amount, so measure before allocating. */
  const size_t state = ht_shape_missing_state(session);
  const size_t outputs = measure_outputs(session);
  const size_t workspace = session->model->workspace_bytes(session->dims, session->context.threads);
  if (state > r->max_run_bytes || saturating_sum(workspace, outputs) > r->max_run_bytes)
    return refuse_size("this run", r->max_run_bytes, failure);
  drop_small_workspace(&session->context, workspace);
  session->max_workspace_bytes = r->max_run_bytes - outputs;
  if (!ht_reset_missing_state(session, failure) || !ht_prepare_session(session, failure))
    return false;
  if (ht_run_session(session, failure)) return true;
  return session->is_at_limit ? refuse_size("this run", r->max_run_bytes, failure) : false;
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
    if (ht_owns_output(model->outputs[i])) free(session->outputs[i].data);
  }
  memset(session->inputs, 0, (size_t)model->input_count * sizeof(hardtack_tensor));
  memset(session->outputs, 0, (size_t)model->output_count * sizeof(hardtack_tensor));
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
  move_workspace(&worker->context, &r->session.context);
  const bool is_done =
      ht_read_infer_request(request, &worker->json, &r->session, &order, &failure) &&
      run(r, &failure) && respond(r, &order, &response, &failure);
  forget_request(&r->session);
  move_workspace(&r->session.context, &worker->context);
  return is_done ? response : response_to(&failure);
}
