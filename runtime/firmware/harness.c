/* Firmware that runs any model under an emulator. src/run/firmware_runner.cpp is its other half.
 *
 * They talk through files of 64-bit numbers. A tensor is its rank, its shape, its size in bytes and
 * its data.
 *
 * - "request" has the seed; how many steps; for how many nanoseconds to time them, or -1; whether
 *   to time each layer; then each step's inputs. State that is not given is just a rank of -1.
 * - "reply" has each step's outputs; or, for each timed run, its nanoseconds and those of any
 *   layers.
 * - "failure" has an ht_failure, a number that goes with it, the step, and then any message. */
#include "hardtack.h"
#include "semihosting.h"
#include "startup.h"

enum ht_failure { HT_REFUSED, HT_OUT_OF_MEMORY, HT_FAULTED };
enum { MIN_SAMPLES = 3, MAX_SAMPLES = 4096 };

/* The first is a macro for NAME_describe, and the others come from the linker's script. */
const hardtack_model* ht_describe(void);
extern unsigned char ht_free_start[], ht_free_end[];

typedef struct {
  const hardtack_model* model;
  hardtack_context context;
  hardtack_tensor *inputs, *outputs;
  int64_t* dims;
  int64_t* layer_times;
  int64_t step;
  size_t used; /* of the free memory */
} session;

static __attribute__((noreturn)) void fail(enum ht_failure failure, int64_t number, int64_t step,
                                           const char* message) {
  const ht_file file = ht_open("failure", HT_TO_WRITE);
  ht_write_number(file, failure);
  ht_write_number(file, number);
  ht_write_number(file, step);
  ht_write(file, message, ht_length(message));
  ht_exit(1);
}

void ht_report_fault(void) { fail(HT_FAULTED, HT_FAULT_STATUS, 0, ""); }

static size_t free_bytes(const session* s) {
  return (uintptr_t)ht_free_end - (uintptr_t)ht_free_start - s->used;
}

static __attribute__((noreturn)) void fail_for_memory(const session* s, uint64_t bytes) {
  fail(HT_OUT_OF_MEMORY, (int64_t)(s->used + bytes), s->step, "");
}

/* Zeroed and aligned. */
static void* allocate(session* s, uint64_t bytes) {
  unsigned char* const memory = ht_free_start + s->used;
  if (bytes > free_bytes(s)) fail_for_memory(s, bytes);
  for (size_t i = 0; i < bytes; ++i) memory[i] = 0;
  s->used += ((size_t)bytes + HARDTACK_ALIGNMENT - 1) / HARDTACK_ALIGNMENT * HARDTACK_ALIGNMENT;
  return memory;
}

static void read_tensor(session* s, ht_file file, hardtack_tensor* tensor) {
  tensor->rank = (int32_t)ht_read_number(file);
  if (tensor->rank < 0) return;
  ht_read(file, tensor->shape, (size_t)tensor->rank * sizeof *tensor->shape);
  const int64_t bytes = ht_read_number(file);
  tensor->data = allocate(s, (uint64_t)bytes);
  tensor->bytes = (size_t)bytes;
  ht_read(file, tensor->data, tensor->bytes);
}

static void write_tensor(ht_file file, const hardtack_tensor* tensor) {
  ht_write_number(file, tensor->rank);
  ht_write(file, tensor->shape, (size_t)tensor->rank * sizeof *tensor->shape);
  ht_write_number(file, tensor->bytes);
  ht_write(file, tensor->data, tensor->bytes);
}

static void collect_dims(session* s) {
  for (int i = 0; i < s->model->input_count; ++i) {
    const hardtack_port* port = s->model->inputs[i];
    for (int axis = 0; axis < port->rank && axis < s->inputs[i].rank; ++axis) {
      if (port->axes[axis].dim >= 0) s->dims[port->axes[axis].dim] = s->inputs[i].shape[axis];
    }
  }
}

/* Zeros, with room for the widest type. */
static void reset_state(session* s, const hardtack_feedback* state) {
  hardtack_tensor* input = &s->inputs[state->input];
  uint64_t bytes = sizeof(int64_t);
  input->rank = s->model->inputs[state->input]->rank;
  for (int axis = 0; axis < input->rank; ++axis) {
    const hardtack_axis* size = &state->reset_axes[axis];
    input->shape[axis] = size->dim >= 0 ? s->dims[size->dim] : size->extent;
    bytes *= (uint64_t)input->shape[axis];
  }
  input->data = allocate(s, bytes);
  input->bytes = (size_t)bytes;
}

/* Between steps state waits in a file, so that each can lay out memory afresh. */
static void save_state(const session* s) {
  const ht_file file = ht_open("state", HT_TO_WRITE);
  for (int i = 0; i < s->model->state_count; ++i)
    write_tensor(file, &s->outputs[s->model->states[i].output]);
  ht_close(file);
}

static void load_state(session* s) {
  const ht_file file = ht_open("state", HT_TO_READ);
  for (int i = 0; i < s->model->state_count; ++i)
    read_tensor(s, file, &s->inputs[s->model->states[i].input]);
  ht_close(file);
}

static void read_inputs(session* s, ht_file request) {
  const hardtack_model* model = s->model;
  s->inputs = allocate(s, (size_t)model->input_count * sizeof *s->inputs);
  s->dims = allocate(s, (size_t)model->dim_count * sizeof *s->dims);
  for (int i = 0; i < model->input_count; ++i) read_tensor(s, request, &s->inputs[i]);
  if (s->step > 0) load_state(s);
  collect_dims(s);
  for (int i = 0; i < model->state_count; ++i) {
    if (s->inputs[model->states[i].input].rank < 0) reset_state(s, &model->states[i]);
  }
  collect_dims(s);
}

/* The workspace is all that is left. If the shapes are wrong, the run will say why. */
static void make_room(session* s) {
  const hardtack_model* model = s->model;
  s->layer_times = allocate(s, (size_t)model->step_count * sizeof *s->layer_times);
  s->outputs = allocate(s, (size_t)model->output_count * sizeof *s->outputs);
  if (model->output_shapes(s->dims, s->outputs) == HARDTACK_OK) {
    for (int i = 0; i < model->output_count; ++i)
      s->outputs[i].data = allocate(s, s->outputs[i].bytes);
  }
  s->context.workspace = ht_free_start + s->used;
  s->context.workspace_bytes = free_bytes(s);
}

static void run(session* s) {
  hardtack_result result = {sizeof result, 0, ""};
  const int status = s->model->invoke(&s->context, s->inputs, s->outputs, &result);
  if (status == HARDTACK_WORKSPACE_TOO_SMALL) fail_for_memory(s, result.workspace_bytes);
  if (status != HARDTACK_OK) fail(HT_REFUSED, status, s->step, result.message);
}

static void time_layer(void* layer_times, const hardtack_job* job) {
  const int64_t start = ht_now();
  job->kernel(job->args, 0, job->tiles, job->scratch);
  ((int64_t*)layer_times)[job->step] += ht_now() - start;
}

static void time_runs(session* s, int64_t nanoseconds, int layers, ht_file reply) {
  const int layer_count = layers ? s->model->step_count : 0;
  s->context.parallel_for = layers ? time_layer : NULL;
  s->context.pool = s->layer_times;
  run(s); /* The emulator translates the code. */
  const int64_t end = ht_now() + nanoseconds;
  for (int count = 0; count < MIN_SAMPLES || (count < MAX_SAMPLES && ht_now() < end); ++count) {
    for (int i = 0; i < layer_count; ++i) s->layer_times[i] = 0;
    const int64_t start = ht_now();
    run(s);
    ht_write_number(reply, ht_now() - start);
    ht_write(reply, s->layer_times, (size_t)layer_count * sizeof *s->layer_times);
  }
}

void ht_main(void) {
  const ht_file request = ht_open("request", HT_TO_READ), reply = ht_open("reply", HT_TO_WRITE);
  session s = {.model = ht_describe(), .context = {.size = sizeof s.context}};
  s.context.seed = (uint64_t)ht_read_number(request);
  const int64_t steps = ht_read_number(request);
  const int64_t nanoseconds = ht_read_number(request);
  const int layers = ht_read_number(request) != 0;
  for (; s.step < steps; ++s.step, ++s.context.seed) {
    s.used = 0;
    read_inputs(&s, request);
    make_room(&s);
    if (nanoseconds >= 0) {
      time_runs(&s, nanoseconds, layers, reply);
      break;
    }
    run(&s);
    for (int i = 0; i < s.model->output_count; ++i) write_tensor(reply, &s.outputs[i]);
    save_state(&s);
  }
  ht_exit(0);
}
