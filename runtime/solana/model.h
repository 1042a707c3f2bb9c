/* What a model that is built for Solana defines. Its callers include it as text and add an entry
 * point: the on-chain program, a native program, or a Glow bundle.
 *
 * It also defines HT_INPUTS_BYTES, HT_OUTPUTS_BYTES, HT_WORKSPACE_BYTES, HT_STEPS, HT_WEIGHTS_PARTS
 * and ht_weights_bytes[], the size of each part. */
#ifndef HT_SOLANA_MODEL_H
#define HT_SOLANA_MODEL_H

#include "base.h"

/* Where a run's data is, as an array of pointers aligned to 8. No area holds a pointer, so each may
 * be elsewhere in the next transaction. A run writes only the outputs and the workspace, and
 * assumes nothing of what they held. */
enum {
  HT_AREA_INPUTS,
  HT_AREA_OUTPUTS,
  HT_AREA_WORKSPACE,
  HT_AREA_SEED,   /* One uint64_t, for random operators. */
  HT_AREA_WEIGHTS /* The first part, which the others follow. */
};

/* How far a run has come. It starts as zeros. */
typedef struct {
  uint32_t step;
  uint32_t tile;
} ht_cursor;

/* A bound on the compute units of a step, for any input. */
typedef struct {
  uint32_t to_start;
  uint32_t per_tile;
} ht_cost;

typedef enum {
  HT_FINISHED,
  HT_UNFINISHED,
  HT_REFUSED /* The cursor is at a check that the inputs fail. */
} ht_progress;

/* Computes some tiles of a step that is a launch. */
HT_SHARED void ht_launch(uint8_t* const* areas, ht_index step, ht_index begin, ht_index end);

/* Goes on from the cursor for as long as the steps' costs fit the budget, or to the end if `costs`
 * is null. */
HT_SHARED ht_progress ht_advance(uint8_t* const* areas, ht_cursor* cursor, const ht_cost* costs,
                                 uint64_t budget);

#endif
