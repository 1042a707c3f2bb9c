/* Runs a model that is built for Solana on an ordinary processor, behind the usual entry points.
 *
 * The caller's workspace holds the model's own, then the inputs from HT_INPUTS_START and the
 * outputs from HT_OUTPUTS_START to HT_AREAS_END. The generated code above defines those, the macros
 * that model/entry.h needs, ht_port_offsets[] and ht_message_of(). */
#ifndef HT_SOLANA_NATIVE_H
#define HT_SOLANA_NATIVE_H

#include "solana/model.h"

/* model/call.h has its own uses for these names, and the model's have served. */
#undef HT_WEIGHTS
#undef HT_WORKSPACE
#define ht_place ht_place_buffer

#include "model/call.h"

typedef struct {
  ht_call call;
} ht_frame;

static int ht_plan(ht_frame* f, const int64_t* dims);
static void ht_shape_outputs(ht_frame* f, hardtack_tensor* outputs);
static int ht_forward(ht_frame* f);

#include "model/entry.h"

HT_FUNCTION int ht_ask_cpu_level(void) { return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__; }

static int ht_plan(ht_frame* f, const int64_t* dims) {
  (void)dims;
  f->call.needed = HT_AREAS_END;
  return HARDTACK_OK;
}

static void ht_shape_outputs(ht_frame* f, hardtack_tensor* outputs) {
  (void)f;
  for (int i = 0; i < HT_OUTPUT_COUNT; ++i) {
    const hardtack_port* port = ht_model.outputs[i];
    for (int32_t axis = 0; axis < port->rank; ++axis)
      outputs[i].shape[axis] = port->axes[axis].extent;
  }
}

HT_FUNCTION void ht_copy_port(uint8_t* to, const uint8_t* from, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) to[i] = from[i];
}

static int ht_forward(ht_frame* f) {
  ht_call* call = &f->call;
  uint8_t* areas[HT_AREA_WEIGHTS + HT_WEIGHTS_PARTS];
  areas[HT_AREA_INPUTS] = HT_WORKSPACE(HT_INPUTS_START);
  areas[HT_AREA_OUTPUTS] = HT_WORKSPACE(HT_OUTPUTS_START);
  areas[HT_AREA_WORKSPACE] = HT_WORKSPACE(0);
  areas[HT_AREA_SEED] = (uint8_t*)&call->seed;
  size_t part_start = 0;
  for (int k = 0; k < HT_WEIGHTS_PARTS; ++k) {
    areas[HT_AREA_WEIGHTS + k] = HT_WEIGHTS(part_start);
    part_start += ht_weights_bytes[k];
  }

  for (int i = 0; i < HT_INPUT_COUNT; ++i) {
    ht_copy_port(areas[HT_AREA_INPUTS] + ht_port_offsets[i], call->inputs[i].data,
                 ht_tensor_bytes(call, ht_model.inputs[i], &call->inputs[i]));
  }
  ht_cursor cursor = {0, 0};
  if (ht_advance(areas, &cursor, NULL, 0) == HT_REFUSED)
    return ht_fail(call, HARDTACK_BAD_DATA, ht_message_of(cursor.step));
  for (int i = 0; i < HT_OUTPUT_COUNT; ++i) {
    ht_copy_port(call->outputs[i].data,
                 areas[HT_AREA_OUTPUTS] + ht_port_offsets[HT_INPUT_COUNT + i],
                 ht_tensor_bytes(call, ht_model.outputs[i], &call->outputs[i]));
  }
  return HARDTACK_OK;
}

#endif
