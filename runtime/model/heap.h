/* The workspace's tail, for buffers whose size depends on data. Where a block goes never depends on
 * how large the workspace is, so a run that is repeated with more room is a pure replay. */
#ifndef HT_MODEL_HEAP_H
#define HT_MODEL_HEAP_H

#include "model/call.h"

typedef struct ht_block {
  struct ht_block* next;
  ht_index offset;
  ht_index end;
} ht_block;

/* Does nothing if the block is not in use. */
HT_FUNCTION void ht_release(ht_call* call, ht_block* block) {
  ht_block** link = &call->heap;
  while (*link != NULL && *link != block) link = &(*link)->next;
  if (*link != NULL) *link = block->next;
}

/* Takes the first gap that is large enough. */
HT_FUNCTION int ht_reserve(ht_call* call, ht_block* block, ht_index bytes) {
  ht_block** link = &call->heap;
  ht_index offset = call->heap_offset;
  ht_release(call, block);
  bytes = ht_padded(call, bytes);
  for (; *link != NULL && (*link)->offset - offset < bytes; link = &(*link)->next)
    offset = (*link)->end;
  block->offset = offset;
  block->end = ht_checked_add(call, offset, bytes);
  block->next = *link;
  *link = block;

  HT_TRY(ht_check_overflow(call));
  call->needed = ht_max(call->needed, block->end);
  if ((size_t)block->end <= call->context->workspace_bytes) return HARDTACK_OK;
  return ht_fail(call, HARDTACK_WORKSPACE_TOO_SMALL, "the workspace is too small for this input");
}

#endif
