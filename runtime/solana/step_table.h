/* The form of a model's table of steps. A table is smaller than code, and a run that follows one
 * can stop anywhere and go on in the next transaction. */
#ifndef HT_SOLANA_STEP_TABLE_H
#define HT_SOLANA_STEP_TABLE_H

#include "solana/model.h"

/* An address: an area, and an offset within it. */
typedef uint32_t ht_place;
#define HT_OFFSET_BITS 26
#define HT_PLACE(area, offset) ((ht_place)(area) << HT_OFFSET_BITS | (offset))
#define HT_INPUTS(offset) HT_PLACE(HT_AREA_INPUTS, offset)
#define HT_OUTPUTS(offset) HT_PLACE(HT_AREA_OUTPUTS, offset)
#define HT_WORKSPACE(offset) HT_PLACE(HT_AREA_WORKSPACE, offset)
#define HT_SEED HT_PLACE(HT_AREA_SEED, 0)
#define HT_WEIGHTS(part, offset) HT_PLACE(HT_AREA_WEIGHTS + (part), offset)

/* The flag of a check or of a jump is its only place. */
enum { HT_CHECK, HT_JUMP_UNLESS, HT_JUMP, HT_FIRST_KERNEL };

typedef struct {
  uint16_t action; /* One of the above, or a later kernel. */
  uint16_t places; /* How many of ht_places[] are its arrays... */
  uint32_t first;  /* ...from this one on. */
  uint32_t amount; /* The tiles of a kernel, or the step that a jump goes to. */
} ht_step;

#endif
