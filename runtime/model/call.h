/* One call of a model: its sizes and its workspace. */
#ifndef HT_MODEL_CALL_H
#define HT_MODEL_CALL_H

#include "base.h"
#include "hardtack.h"

/* The workspace is the planned buffers, then each thread's scratch, then the heap. */
typedef struct {
  const hardtack_context* context;
  const hardtack_tensor* inputs;
  hardtack_tensor* outputs;
  const void* weights;
  uint64_t seed;
  ht_index threads;
  ht_index state_room;
  ht_index scratch_offset;
  ht_index scratch_bytes;
  ht_index heap_offset;
  struct ht_block* heap; /* the blocks in use, lowest first */
  ht_index needed;       /* of the workspace, so far */
  int overflowed;
  const char* message;
} ht_call;

/* These expect the frame in `f`. Offsets are in bytes. An empty tensor's data may be null, so the
 * sum is not one of pointers. */
#define HT_AT(base, offset) ((void*)((uintptr_t)(base) + (uintptr_t)(offset)))
#define HT_INPUT(input, offset) HT_AT(f->call.inputs[input].data, offset)
#define HT_OUTPUT(output, offset) HT_AT(f->call.outputs[output].data, offset)
#define HT_WEIGHTS(offset) HT_AT(f->call.weights, offset)
#define HT_WORKSPACE(offset) HT_AT(f->call.context->workspace, offset)

#define HT_TRY(expression)                    \
  do {                                        \
    const int status = (expression);          \
    if (status != HARDTACK_OK) return status; \
  } while (0)

HT_INLINE int ht_fail(ht_call* call, int status, const char* message) {
  call->message = message;
  return status;
}

/* Sizes. Arithmetic that overflows gives 0 and fails the call before any such size is used. */

HT_INLINE ht_index ht_checked(ht_call* call, int64_t a) {
  if (a == (ht_index)a) return (ht_index)a;
  call->overflowed = 1;
  return 0;
}

HT_INLINE ht_index ht_checked_add(ht_call* call, ht_index a, ht_index b) {
  ht_index sum;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  call->overflowed = 1;
  return 0;
}

HT_INLINE ht_index ht_checked_mul(ht_call* call, ht_index a, ht_index b) {
  ht_index product;
  if (!__builtin_mul_overflow(a, b, &product)) return product;
  call->overflowed = 1;
  return 0;
}

HT_INLINE int ht_check_overflow(ht_call* call) {
  return call->overflowed ? ht_fail(call, HARDTACK_BAD_SHAPE, "a size is too large") : HARDTACK_OK;
}

HT_INLINE int ht_broadcasts_to(ht_index size, ht_index result) {
  return size == 1 || size == result;
}

HT_INLINE int ht_read_size(ht_index* size, const int64_t* from, int64_t min, int64_t max) {
  *size = (ht_index)*from;
  return *size == *from && min <= *from && *from <= max;
}

/* Planning. */

/* A size can be negative only in a branch that will not run. */
HT_INLINE ht_index ht_padded(ht_call* call, ht_index bytes) {
  return ht_checked_add(call, ht_max(bytes, 0), HARDTACK_ALIGNMENT - 1) & -HARDTACK_ALIGNMENT;
}

/* Makes room for a planned buffer, and gives its end. */
HT_FUNCTION ht_index ht_place(ht_call* call, ht_index offset, ht_index bytes) {
  const ht_index end = ht_checked_add(call, offset, ht_padded(call, bytes));
  call->scratch_offset = ht_max(call->scratch_offset, end);
  return end;
}

HT_FUNCTION void ht_need_scratch(ht_call* call, ht_index bytes) {
  call->scratch_bytes = ht_max(call->scratch_bytes, ht_padded(call, bytes));
}

HT_FUNCTION int ht_end_plan(ht_call* call) {
  const ht_index scratch = ht_checked_mul(call, call->scratch_bytes, call->threads);
  call->heap_offset = ht_checked_add(call, call->scratch_offset, scratch);
  call->needed = ht_max(call->heap_offset, HARDTACK_ALIGNMENT);
  return ht_check_overflow(call);
}

#endif
