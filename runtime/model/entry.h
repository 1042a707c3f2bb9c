/* A model's entry points on a CPU. */
#ifndef HT_MODEL_ENTRY_H
#define HT_MODEL_ENTRY_H

#include "model/arguments.h"
#include "model/cpu_level.h"
#include "model/helpers.h"
#include "model/weights.h"

/* No enum or wchar_t crosses the interface. Unless the object says so, GNU ld warns when it is
 * linked with firmware whose enums are short. */
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
__asm__(".eabi_attribute Tag_ABI_enum_size, 0\n.eabi_attribute Tag_ABI_PCS_wchar_t, 0");
#endif

HT_FUNCTION int ht_check_and_run(ht_frame* f, const hardtack_context* context,
                                 const hardtack_tensor* inputs, hardtack_tensor* outputs) {
  ht_call* call = &f->call;
  int64_t dims[HT_DIM_COUNT + 1];
  HT_TRY(ht_take_arguments(call, context, inputs, outputs));
  if (ht_cpu_level() == 0) {
    return ht_fail(call, HARDTACK_UNSUPPORTED_CPU,
                   "this CPU lacks instructions that the model uses");
  }
  call->weights = context->weights != NULL ? context->weights : ht_model.weights;
  call->threads = ht_max(context->threads, 1);
  HT_TRY(ht_check_tensors(f, dims));
  HT_TRY(ht_check_workspace(call));
  return ht_forward(f);
}

static int ht_invoke(const hardtack_context* context, const hardtack_tensor* inputs,
                     hardtack_tensor* outputs, hardtack_result* result) {
  ht_frame frame;
  ht_begin_call(&frame.call, 1);
  return ht_report(&frame.call, ht_check_and_run(&frame, context, inputs, outputs), result);
}

/* The call for fixed shapes. `data` holds the inputs, then the outputs. `weights` is null for those
 * that are compiled in. */
HT_FUNCTION int ht_run_fixed(const void* weights, void* workspace, size_t workspace_bytes,
                             const void* const* data) {
  const hardtack_context context = {
      sizeof context, workspace, workspace_bytes, weights, NULL, NULL, 1, 0, 0, NULL, NULL};
  hardtack_tensor tensors[HT_PORT_COUNT];
  ht_fixed_tensors(data, tensors);
  return ht_invoke(&context, tensors, tensors + HT_INPUT_COUNT, NULL);
}

#endif
