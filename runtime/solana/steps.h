/* Follows a model's table of steps. It comes after ht_steps[], ht_places[] and ht_call_kernel(). */
#ifndef HT_SOLANA_STEPS_H
#define HT_SOLANA_STEPS_H

#include "solana/step_table.h"

HT_INLINE uint8_t* ht_locate(uint8_t* const* areas, ht_place place) {
  return areas[place >> HT_OFFSET_BITS] + (place & ((1U << HT_OFFSET_BITS) - 1));
}

HT_SHARED void ht_launch(uint8_t* const* areas, ht_index step, ht_index begin, ht_index end) {
  const ht_step* row = &ht_steps[step];
  const ht_place* places = &ht_places[row->first];
  const uint64_t count = row->places;
  uint8_t* arrays[HT_MOST_ARRAYS];
  /* Every kernel has its result. */
  uint64_t i = 0;
  do {
    arrays[i] = ht_locate(areas, places[i]);
  } while (++i < count);
  ht_call_kernel(row->action, arrays, begin, end);
}

HT_INLINE int ht_flag_of(uint8_t* const* areas, const ht_step* row) {
  return *ht_locate(areas, ht_places[row->first]) != 0;
}

/* The meter calls this in the linked program, so the optimiser must leave it its parameters. */
__attribute__((used)) HT_SHARED ht_progress ht_advance(uint8_t* const* areas, ht_cursor* cursor,
                                                       const ht_cost* costs, uint64_t budget) {
  while (cursor->step != HT_STEPS) {
    const uint64_t step = cursor->step;
    const ht_step* row = &ht_steps[step];
    const uint64_t left = row->action >= HT_FIRST_KERNEL ? row->amount - cursor->tile : 0;
    uint64_t tiles = left;
    if (costs != NULL) {
      const uint64_t per_tile = costs[step].per_tile;
      if (costs[step].to_start > budget) return HT_UNFINISHED;
      budget -= costs[step].to_start;
      if (tiles * per_tile > budget) tiles = budget / per_tile;
      budget -= tiles * per_tile;
    }
    if (tiles > 0) ht_launch(areas, (ht_index)step, cursor->tile, (ht_index)(cursor->tile + tiles));
    if (tiles < left) {
      cursor->tile += (uint32_t)tiles;
      return HT_UNFINISHED;
    }
    if (row->action == HT_CHECK && !ht_flag_of(areas, row)) return HT_REFUSED;
    const int jumps =
        row->action == HT_JUMP || (row->action == HT_JUMP_UNLESS && !ht_flag_of(areas, row));
    cursor->step = jumps ? row->amount : (uint32_t)step + 1;
    cursor->tile = 0;
  }
  return HT_FINISHED;
}

#endif
