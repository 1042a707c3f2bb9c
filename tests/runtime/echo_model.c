/* A model written by hand, to test runtime/program apart from the compiler. It gives back its
 * inputs x, y... as x_out, y_out..., and the environment says what it is like:
 *
 *   ECHO_INPUTS, ECHO_TYPE, ECHO_RANK   every axis may be from 0 to MAX_EXTENT
 *   ECHO_IN_WORKSPACE                   outputs depend on data, and the first guess is too small
 *   ECHO_STATUS                         every run fails with this status
 *   ECHO_SEED                           the first output begins with the seed, plus earlier runs */
#include <stdlib.h>
#include <string.h>

#include "hardtack.h"

enum { MAX_INPUTS = 2, MAX_EXTENT = 100000, SCRATCH_BYTES = 64, TILE_BYTES = 16 };

/* The pool keeps a small job to one thread, so these claim to be large. */
#define WORK_PER_BYTE 1000.0f

static hardtack_model model;
static hardtack_port ports[2][MAX_INPUTS];

static int setting(const char* name, int otherwise) {
  const char* value = getenv(name);
  return value != NULL ? atoi(value) : otherwise;
}

static size_t element_bytes(void) {
  static const size_t by_type[] = {0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 0, 0, 2};
  return by_type[ports[0][0].type];
}

static void set_shape(const int64_t* shape, hardtack_tensor* output) {
  output->rank = ports[0][0].rank;
  output->bytes = element_bytes();
  for (int axis = 0; axis < output->rank; ++axis) {
    output->shape[axis] = shape[axis];
    output->bytes *= (size_t)shape[axis];
  }
}

static int output_shapes(const int64_t* dims, hardtack_tensor* outputs) {
  for (int i = 0; i < model.output_count; ++i) set_shape(dims + i * ports[0][0].rank, &outputs[i]);
  return HARDTACK_OK;
}

static size_t workspace_bytes(const int64_t* dims, int threads) {
  (void)dims;
  return (size_t)threads * SCRATCH_BYTES;
}

/* It goes through the scratch memory, so that threads which shared theirs would show. */
static void copy_tiles(const void* args, ptrdiff_t begin, ptrdiff_t end, void* scratch) {
  const hardtack_tensor* const* tensors = args;
  for (size_t at = (size_t)begin * TILE_BYTES; at < (size_t)end * TILE_BYTES; at += TILE_BYTES) {
    const size_t left = tensors[1]->bytes - at;
    const size_t count = left < TILE_BYTES ? left : TILE_BYTES;
    memcpy(scratch, (const char*)tensors[0]->data + at, count);
    memcpy((char*)tensors[1]->data + at, scratch, count);
  }
}

static int invoke(const hardtack_context* context, const hardtack_tensor* inputs,
                  hardtack_tensor* outputs, hardtack_result* result) {
  static uint64_t earlier_runs;
  result->message = "as the test asked";
  if (setting("ECHO_STATUS", 0)) return setting("ECHO_STATUS", 0);
  result->workspace_bytes = workspace_bytes(NULL, context->threads);
  for (int i = 0; i < model.input_count; ++i) {
    set_shape(inputs[i].shape, &outputs[i]);
    if (ports[1][i].flags & HARDTACK_DATA_DEPENDENT) {
      if (result->workspace_bytes + outputs[i].bytes > context->workspace_bytes)
        return HARDTACK_WORKSPACE_TOO_SMALL;
      outputs[i].data = (char*)context->workspace + result->workspace_bytes;
      result->workspace_bytes += outputs[i].bytes;
    }
    const hardtack_tensor* tensors[] = {&inputs[i], &outputs[i]};
    const ptrdiff_t tiles = (ptrdiff_t)(outputs[i].bytes + TILE_BYTES - 1) / TILE_BYTES;
    const hardtack_job job = {.kernel = copy_tiles,
                              .args = tensors,
                              .tiles = tiles,
                              .scratch = context->workspace,
                              .scratch_bytes = SCRATCH_BYTES,
                              .threads = context->threads,
                              .step = i,
                              .work = WORK_PER_BYTE * (float)outputs[i].bytes};
    if (context->parallel_for != NULL) {
      context->parallel_for(context->pool, &job);
    } else {
      copy_tiles(tensors, 0, tiles, context->workspace);
    }
  }
  if (setting("ECHO_SEED", 0)) *(uint64_t*)outputs[0].data = context->seed + earlier_runs++;
  return HARDTACK_OK;
}

const hardtack_model* echo_describe(void) {
  static const char* const names[2][MAX_INPUTS] = {{"x", "y"}, {"x_out", "y_out"}};
  static const hardtack_port* lists[2][MAX_INPUTS];
  static hardtack_axis axes[MAX_INPUTS * HARDTACK_MAX_RANK];
  static hardtack_dim dims[MAX_INPUTS * HARDTACK_MAX_RANK];
  const int count = setting("ECHO_INPUTS", 1);
  const int rank = setting("ECHO_RANK", 1);
  for (int i = 0; i < count * rank; ++i) {
    axes[i] = (hardtack_axis){HARDTACK_DYNAMIC, i, "n"};
    dims[i] = (hardtack_dim){0, 1, MAX_EXTENT};
  }
  for (int side = 0; side < 2; ++side) {
    const uint32_t flags =
        side == 1 && setting("ECHO_IN_WORKSPACE", 0) ? HARDTACK_DATA_DEPENDENT : 0;
    for (int i = 0; i < count; ++i) {
      ports[side][i] = (hardtack_port){
          sizeof(hardtack_port), names[side][i], setting("ECHO_TYPE", HARDTACK_FLOAT32), rank,
          axes + i * rank,       flags};
      lists[side][i] = &ports[side][i];
    }
  }
  model = (hardtack_model){
      .size = sizeof model,
      .name = "echo",
      .model_sha256 = "none",
      .cpu = "a processor of the future",
      .input_count = count,
      .output_count = count,
      .dim_count = count * rank,
      .step_count = count,
      .inputs = lists[0],
      .outputs = lists[1],
      .dims = dims,
      .invoke = invoke,
      .output_shapes = output_shapes,
      .workspace_bytes = workspace_bytes,
  };
  return &model;
}
