#include "session.h"

#include <stdlib.h>

#include "array.h"
#include "describe.h"
#include "hardtack_pool.h"
#include "pages.h"

bool ht_owns_output(const hardtack_port* output) {
  return (output->flags & HARDTACK_DATA_DEPENDENT) == 0;
}

static bool refuse_shapes(const ht_session* session, const char* reason, ht_failure* failure) {
  const hardtack_model* model = session->model;
  ht_fail(failure, "axes that the model combines must agree; it takes ",
          "the model cannot run with ");
  ht_append_inputs(&failure->hint, model);
  for (int i = 0; i < model->input_count; ++i) {
    ht_append(&failure->message, "%s'%s' of shape ", i > 0 ? ", " : "", model->inputs[i]->name);
    ht_append_shape(&failure->message, &session->inputs[i]);
  }
  if (reason != NULL) ht_append(&failure->message, ": %s", reason);
  return false;
}

static bool fail_by_status(const ht_session* session, int status, const char* reason,
                           ht_failure* failure) {
  switch (status) {
    case HARDTACK_BAD_SHAPE: return refuse_shapes(session, reason, failure);
    case HARDTACK_BAD_DATA:
      return ht_fail(failure, "check the values of the inputs",
                     "the model cannot run on this data: %s", reason);
    case HARDTACK_UNSUPPORTED_CPU: return ht_fail_for_cpu(failure, session->model->cpu);
    case HARDTACK_DEVICE_ERROR:
      ht_fail(failure, "nvidia-smi, or tegrastats on a Jetson, shows the state of the GPU",
              "cannot run on %s: %s", session->model->cpu, reason);
      failure->status = HT_EXIT_ENVIRONMENT;
      return false;
    default:
      ht_fail(failure, "", "the model failed with status %d: %s", status, reason);
      failure->status = HT_EXIT_BUG;
      return false;
  }
}

/* Up to its limit it at least doubles, so that a need that keeps growing is met in few tries. */
static bool grow_workspace(ht_session* session, size_t bytes, ht_failure* failure) {
  hardtack_context* context = &session->context;
  const size_t had = context->workspace_bytes, most = session->max_workspace_bytes;
  const size_t doubled = had < most / 2 ? 2 * had : most;
  if (bytes < doubled) bytes = doubled;
  ht_free_pages(context->workspace, context->workspace_bytes);
  context->workspace_bytes = bytes > HARDTACK_ALIGNMENT ? bytes : HARDTACK_ALIGNMENT;
  context->workspace = ht_allocate_pages(context->workspace_bytes);
  if (context->workspace != NULL) return true;
  context->workspace_bytes = 0;
  return ht_fail_for_memory(failure, bytes);
}

bool ht_allows_shape(const hardtack_model* model, const hardtack_port* port,
                     const hardtack_tensor* tensor) {
  if (tensor->rank != port->rank) return false;
  for (int i = 0; i < port->rank; ++i) {
    const hardtack_axis* axis = &port->axes[i];
    const bool fixed = axis->extent != HARDTACK_DYNAMIC;
    const int64_t min = fixed ? axis->extent : model->dims[axis->dim].min;
    const int64_t max = fixed ? axis->extent : model->dims[axis->dim].max;
    if (tensor->shape[i] < min || tensor->shape[i] > max) return false;
  }
  return true;
}

void ht_collect_dims(ht_session* session) {
  for (int i = 0; i < session->model->input_count; ++i) {
    const hardtack_port* port = session->model->inputs[i];
    for (int axis = 0; axis < port->rank; ++axis) {
      const int dim = port->axes[axis].dim;
      if (dim >= 0) session->dims[dim] = session->inputs[i].shape[axis];
    }
  }
}

static bool shape_outputs(ht_session* session, ht_failure* failure) {
  const hardtack_model* model = session->model;
  if (model->output_shapes(session->dims, session->outputs) != HARDTACK_OK) {
    /* Only a run says why, and it checks the shapes before it touches any memory. */
    hardtack_result result = {.size = sizeof result};
    const int status = model->invoke(&session->context, session->inputs, session->outputs, &result);
    session->status = HARDTACK_BAD_SHAPE;
    return refuse_shapes(session, status == HARDTACK_BAD_SHAPE ? result.message : NULL, failure);
  }
  return true;
}

bool ht_allocate_output(ht_session* session, int index, ht_failure* failure) {
  if (!ht_owns_output(session->model->outputs[index])) return true;
  hardtack_tensor* output = &session->outputs[index];
  free(output->data);
  output->data = malloc(output->bytes > 0 ? output->bytes : 1);
  return output->data != NULL || ht_fail_for_memory(failure, output->bytes);
}

bool ht_open_session(ht_session* session, const hardtack_model* model, ht_failure* failure) {
  *session = (ht_session){
      .model = model,
      .context = {.size = sizeof(hardtack_context), .threads = 1},
      .inputs = calloc((size_t)model->input_count + 1, sizeof(hardtack_tensor)),
      .outputs = calloc((size_t)model->output_count + 1, sizeof(hardtack_tensor)),
      .dims = calloc((size_t)model->dim_count + 1, sizeof(int64_t)),
      .max_workspace_bytes = SIZE_MAX,
  };
  /* They may have come from a file. A GPU's are in its handle. */
  if (!ht_is_for_gpu(model)) session->context.weights = model->weights;
  if (session->inputs == NULL || session->outputs == NULL || session->dims == NULL) {
    return ht_fail_for_memory(failure, sizeof(hardtack_tensor));
  }
  return true;
}

bool ht_is_for_gpu(const hardtack_model* model) {
  return model->size > offsetof(hardtack_model, finish) && model->create != NULL;
}

bool ht_attach_gpu(ht_session* session, ht_failure* failure) {
  if (!ht_is_for_gpu(session->model)) return true;
  hardtack_result result = {.size = sizeof result};
  const int status = session->model->create(NULL, &session->context.handle, &result);
  return status == HARDTACK_OK || fail_by_status(session, status, result.message, failure);
}

bool ht_start_threads(hardtack_context* context, ht_failure* failure) {
  if (context->threads == 1) return true;
  context->parallel_for = hardtack_pool_run;
  context->pool = hardtack_pool_create(context->threads);
  if (context->pool != NULL) return true;
  ht_fail(failure, "ask for fewer with --threads", "cannot start %d threads",
          (int)context->threads);
  failure->status = HT_EXIT_ENVIRONMENT;
  return false;
}

bool ht_size_session(ht_session* session, ht_failure* failure) {
  hardtack_context* context = &session->context;
  session->status = HARDTACK_OK;
  ht_collect_dims(session);
  const size_t bytes = session->model->workspace_bytes(session->dims, context->threads);
  const bool is_enough = context->workspace != NULL && bytes <= context->workspace_bytes;
  return (is_enough || grow_workspace(session, bytes, failure)) && shape_outputs(session, failure);
}

bool ht_prepare_session(ht_session* session, ht_failure* failure) {
  bool done = ht_size_session(session, failure);
  for (int i = 0; done && i < session->model->output_count; ++i)
    done = ht_allocate_output(session, i, failure);
  return done;
}

void ht_close_session(ht_session* session) {
  const hardtack_model* model = session->model;
  if (session->context.handle != NULL) model->destroy(session->context.handle);
  ht_free_pages(session->context.workspace, session->context.workspace_bytes);
  for (int i = 0; session->inputs != NULL && i < model->input_count; ++i)
    free(session->inputs[i].data);
  for (int i = 0; session->outputs != NULL && i < model->output_count; ++i) {
    if (ht_owns_output(model->outputs[i])) free(session->outputs[i].data);
  }
  free(session->inputs);
  free(session->outputs);
  free(session->dims);
}

bool ht_run_session(ht_session* session, ht_failure* failure) {
  hardtack_context* context = &session->context;
  session->is_at_limit = false;
  for (;;) {
    hardtack_result result = {.size = sizeof result};
    const int status = session->model->invoke(context, session->inputs, session->outputs, &result);
    session->status = status;
    if (status == HARDTACK_OK) return true;
    if (status != HARDTACK_WORKSPACE_TOO_SMALL)
      return fail_by_status(session, status, result.message, failure);
    session->is_at_limit = result.workspace_bytes > session->max_workspace_bytes ||
                           context->workspace_bytes >= session->max_workspace_bytes;
    if (session->is_at_limit) return ht_fail_for_memory(failure, result.workspace_bytes);
    if (!grow_workspace(session, result.workspace_bytes, failure)) return false;
  }
}
