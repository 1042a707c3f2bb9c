/* What the entry points of every back end share: they check all that the caller gives before any
 * kernel runs. It is both C and C++.
 *
 * The generated code above defines ht_frame, ht_plan(), ht_shape_outputs(), ht_forward() and the
 * HT_..._COUNT macros; that below defines ht_model. */
#ifndef HT_MODEL_ARGUMENTS_H
#define HT_MODEL_ARGUMENTS_H

#include "model/call.h"

/* A caller may have been compiled before these structures grew, so its size is held against the
 * last field that is used, and never against the whole. */
#define HT_END_OF(type, field) (offsetof(type, field) + sizeof(((type*)0)->field))

#define HT_EXPORT __attribute__((visibility("default")))

#define HT_PORT_COUNT (HT_INPUT_COUNT + HT_OUTPUT_COUNT)

#ifdef __cplusplus
namespace {
extern const hardtack_model ht_model;
}
#else
static const hardtack_model ht_model;
#endif

/* The inputs, then the outputs. */
HT_INLINE const hardtack_port* ht_port(int i) {
  return i < HT_INPUT_COUNT ? ht_model.inputs[i] : ht_model.outputs[i - HT_INPUT_COUNT];
}

HT_INLINE const hardtack_tensor* ht_tensor(const ht_call* call, int i) {
  return i < HT_INPUT_COUNT ? &call->inputs[i] : &call->outputs[i - HT_INPUT_COUNT];
}

HT_INLINE int ht_bad_argument(ht_call* call, const char* message) {
#ifdef HT_OPTIMIZE_SIZE
  message = "an argument is null, misaligned or too small";
#endif
  return ht_fail(call, HARDTACK_BAD_ARGUMENT, message);
}

HT_FUNCTION ht_index ht_element_bytes(int32_t type) {
  switch (type) {
    case HARDTACK_FLOAT16:
    case HARDTACK_BFLOAT16:
    case HARDTACK_INT16:
    case HARDTACK_UINT16: return 2;
    case HARDTACK_FLOAT32:
    case HARDTACK_INT32:
    case HARDTACK_UINT32: return 4;
    case HARDTACK_FLOAT64:
    case HARDTACK_INT64:
    case HARDTACK_UINT64: return 8;
    default: return 1;
  }
}

HT_FUNCTION size_t ht_tensor_bytes(ht_call* call, const hardtack_port* port,
                                   const hardtack_tensor* tensor) {
  ht_index bytes = ht_element_bytes(port->type);
  if (port->flags & HARDTACK_DATA_DEPENDENT) return 0;
  for (int32_t axis = 0; axis < port->rank; ++axis)
    bytes = ht_checked_mul(call, bytes, (ht_index)tensor->shape[axis]);
  return (size_t)bytes;
}

HT_FUNCTION int ht_has_room(ht_call* call, const hardtack_port* port,
                            const hardtack_tensor* tensor) {
  const size_t bytes = ht_tensor_bytes(call, port, tensor);
  const uintptr_t misalignment =
      (uintptr_t)tensor->data & (uintptr_t)(ht_element_bytes(port->type) - 1);
  return bytes == 0 || (tensor->data != NULL && misalignment == 0 && tensor->bytes >= bytes);
}

HT_FUNCTION void ht_begin_call(ht_call* call, int threads) {
  call->threads = ht_max(threads, 1);
  call->scratch_offset = call->scratch_bytes = call->needed = 0;
  call->heap = NULL;
  call->overflowed = 0;
  call->message = "";
}

HT_FUNCTION int ht_plan_for(ht_frame* f, const int64_t* dims) {
  if (HT_DIM_COUNT > 0 && dims == NULL) return HARDTACK_BAD_ARGUMENT;
  for (int i = 0; i < HT_DIM_COUNT; ++i) {
    if (dims[i] < ht_model.dims[i].min || dims[i] > ht_model.dims[i].max ||
        dims[i] != (ht_index)dims[i]) {
      return ht_fail(&f->call, HARDTACK_BAD_SHAPE,
                     "a dimension is outside the bounds that the model was built for");
    }
  }
  return ht_plan(f, dims);
}

HT_FUNCTION int ht_read_dims(ht_call* call, const hardtack_tensor* inputs, int64_t* dims) {
  for (int i = 0; i < HT_INPUT_COUNT; ++i) {
    const hardtack_port* port = ht_model.inputs[i];
    if (inputs[i].rank != port->rank)
      return ht_fail(call, HARDTACK_BAD_SHAPE, "an input has the wrong rank");
    for (int32_t axis = 0; axis < port->rank; ++axis) {
      const hardtack_axis* expected = &port->axes[axis];
      if (expected->dim >= 0) {
        dims[expected->dim] = inputs[i].shape[axis];
      } else if (inputs[i].shape[axis] != expected->extent) {
        return ht_fail(call, HARDTACK_BAD_SHAPE, "an input has the wrong shape");
      }
    }
  }
  return HARDTACK_OK;
}

#ifdef HT_STATE_GROWS
/* Of a state that is kept in place. */
HT_FUNCTION size_t ht_room_bytes(ht_call* call, int32_t state) {
  const hardtack_port* port = ht_model.outputs[ht_model.states[state].output];
  const int64_t* shape = call->outputs[ht_model.states[state].output].shape;
  ht_index bytes = ht_element_bytes(port->type);
  for (int32_t axis = 0; axis < port->rank; ++axis) {
    const int grows = axis == ht_model.growing_axes[state];
    bytes = ht_checked_mul(call, bytes, grows ? call->state_room : (ht_index)shape[axis]);
  }
  return (size_t)bytes;
}

HT_FUNCTION int ht_read_state_room(ht_call* call) {
  const hardtack_context* context = call->context;
  const int64_t room =
      context->size >= HT_END_OF(hardtack_context, state_room) ? context->state_room : 0;
  call->state_room = ht_checked(call, room);
  for (int32_t i = 0; room != 0 && i < ht_model.state_count; ++i) {
    const int32_t growing = ht_model.growing_axes[i];
    const hardtack_tensor* output = &call->outputs[ht_model.states[i].output];
    if (growing < 0) continue;
    if (output->shape[growing] > room || room > INT32_MAX)
      return ht_bad_argument(call, "state_room is too small for the state, or too large");
    if (output->data != call->inputs[ht_model.states[i].input].data ||
        output->bytes < ht_room_bytes(call, i))
      return ht_bad_argument(call, "with state_room, a state needs one buffer of that much room");
  }
  return HARDTACK_OK;
}
#endif

HT_INLINE int ht_take_arguments(ht_call* call, const hardtack_context* context,
                                const hardtack_tensor* inputs, hardtack_tensor* outputs) {
  if (context == NULL || context->size < HT_END_OF(hardtack_context, seed)) {
    return ht_bad_argument(call, "the context is null, or its size is not set");
  }
  if ((HT_INPUT_COUNT > 0 && inputs == NULL) || outputs == NULL) {
    return ht_bad_argument(call, "the inputs or the outputs are null");
  }
  call->context = context;
  call->inputs = inputs;
  call->outputs = outputs;
  call->seed = context->seed;
  return HARDTACK_OK;
}

/* Reads `dims`, which has one entry to spare, from the inputs. Then it plans the run, and gives the
 * outputs their shapes. */
HT_FUNCTION int ht_check_tensors(ht_frame* f, int64_t* dims) {
  ht_call* call = &f->call;
  dims[HT_DIM_COUNT] = 0;
  HT_TRY(ht_read_dims(call, call->inputs, dims));
  HT_TRY(ht_plan_for(f, dims));
  ht_shape_outputs(f, call->outputs);
  for (int i = 0; i < HT_INPUT_COUNT; ++i) {
    if (!ht_has_room(call, ht_model.inputs[i], &call->inputs[i])) {
      return ht_bad_argument(call, "an input is null, misaligned or too small");
    }
  }
  for (int i = 0; i < HT_OUTPUT_COUNT; ++i) {
    call->outputs[i].rank = ht_model.outputs[i]->rank;
    if (!ht_has_room(call, ht_model.outputs[i], &call->outputs[i])) {
      return ht_bad_argument(call, "an output is null, misaligned or too small");
    }
  }
#ifdef HT_STATE_GROWS
  HT_TRY(ht_read_state_room(call));
#endif
  return ht_check_overflow(call);
}

HT_FUNCTION int ht_check_workspace(ht_call* call) {
  const hardtack_context* context = call->context;
  if (context->workspace_bytes < (size_t)call->needed) {
    return ht_fail(call, HARDTACK_WORKSPACE_TOO_SMALL, "the workspace is too small");
  }
  if (context->workspace == NULL ||
      ((uintptr_t)context->workspace | (uintptr_t)call->weights) % HARDTACK_ALIGNMENT != 0) {
    return ht_bad_argument(call,
                           "the workspace is null, or it or the weights are not aligned to 64");
  }
  return HARDTACK_OK;
}

HT_INLINE int ht_report(const ht_call* call, int status, hardtack_result* result) {
  if (result != NULL && result->size >= HT_END_OF(hardtack_result, message)) {
    result->workspace_bytes = (size_t)call->needed;
    result->message = call->message;
  }
  return status;
}

static int ht_output_shapes(const int64_t* dims, hardtack_tensor* outputs) {
  ht_frame frame;
  ht_begin_call(&frame.call, 1);
  if (outputs == NULL) return HARDTACK_BAD_ARGUMENT;
  HT_TRY(ht_plan_for(&frame, dims));
  ht_shape_outputs(&frame, outputs);
  for (int i = 0; i < HT_OUTPUT_COUNT; ++i) {
    outputs[i].rank = ht_model.outputs[i]->rank;
    outputs[i].bytes = ht_tensor_bytes(&frame.call, ht_model.outputs[i], &outputs[i]);
  }
  return ht_check_overflow(&frame.call);
}

static size_t ht_workspace_bytes(const int64_t* dims, int threads) {
  ht_frame frame;
  ht_begin_call(&frame.call, threads);
  return ht_plan_for(&frame, dims) == HARDTACK_OK ? (size_t)frame.call.needed : 0;
}

/* For a model of fixed shapes. Both arrays hold the inputs, then the outputs. */
HT_INLINE void ht_fixed_tensors(const void* const* data, hardtack_tensor* tensors) {
  for (int i = 0; i < HT_PORT_COUNT; ++i) {
    const hardtack_port* port = ht_port(i);
    tensors[i].data = (void*)data[i];
    tensors[i].bytes = SIZE_MAX;
    tensors[i].rank = port->rank;
    for (int32_t axis = 0; axis < port->rank; ++axis)
      tensors[i].shape[axis] = port->axes[axis].extent;
  }
}

#endif
