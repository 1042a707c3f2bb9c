/* The two ways to run the model: in one call on the heap, or by steps in an account. */
#ifndef HT_SOLANA_PROGRAM_RUNNING_H
#define HT_SOLANA_PROGRAM_RUNNING_H

#include "solana/program/weights.h"

enum { HT_AREAS = HT_AREA_WEIGHTS + HT_WEIGHTS_PARTS };

extern const ht_cost ht_linked_costs[];

HT_INLINE ht_error ht_check_build(const ht_start_data* data) {
  return data->build == 0 || data->build == HT_BUILD ? HT_SUCCESS : HT_OTHER_BUILD;
}

HT_INLINE ht_error ht_call(ht_account* weights, ht_start_data* data, const ht_key* program) {
  HT_TRY(ht_check_build(data));
  uint8_t* areas[HT_AREAS];
  areas[HT_AREA_INPUTS] = (uint8_t*)(data + 1);
  areas[HT_AREA_OUTPUTS] = HT_HEAP;
  areas[HT_AREA_WORKSPACE] = HT_HEAP + ht_round_up_to_8(HT_OUTPUTS_BYTES);
  areas[HT_AREA_SEED] = (uint8_t*)&data->seed;
  HT_TRY(ht_find_weights(areas + HT_AREA_WEIGHTS, weights, program));

  ht_cursor cursor = {0, 0};
  if (ht_advance(areas, &cursor, NULL, 0) == HT_REFUSED) return HT_FAILED_CHECK + cursor.step;
  sol_set_return_data(HT_HEAP, HT_OUTPUTS_BYTES);
  return HT_SUCCESS;
}

HT_INLINE ht_run_header* ht_run_of(ht_account* account) { return (ht_run_header*)account->data; }

HT_INLINE uint8_t* ht_outputs_of(ht_run_header* run) { return (uint8_t*)(run + 1); }

HT_INLINE uint8_t* ht_inputs_of(ht_run_header* run) {
  return ht_outputs_of(run) + ht_round_up_to_8(HT_OUTPUTS_BYTES);
}

HT_INLINE uint8_t* ht_workspace_of(ht_run_header* run) {
  return ht_inputs_of(run) + ht_round_up_to_8(HT_INPUTS_BYTES);
}

/* Only ht_begin makes a run, and no account changes its size, so a run of this build is large
 * enough. After an upgrade its cursor and its layout would mean something else. */
HT_INLINE ht_error ht_check_run(const ht_run_header* run, uint64_t kind) {
  if (run->header.kind != kind) return HT_WRONG_KIND;
  return run->build == HT_BUILD ? HT_SUCCESS : HT_OTHER_BUILD;
}

/* Also starts an old run again, whatever its state and build. */
HT_INLINE ht_error ht_begin(ht_account* account, const ht_start_data* data) {
  ht_run_header* run = ht_run_of(account);
  HT_TRY(ht_check_build(data));
  if (run->header.kind > HT_FINISHED_RUN) return HT_WRONG_KIND;
  if (account->size < HT_RUN_BYTES) return HT_WRONG_SIZE;
  ht_claim(account, HT_RUN);
  run->build = HT_BUILD;
  run->seed = data->seed;
  run->written = run->steps = 0;
  run->cursor[0] = run->cursor[1] = 0;
  return HT_SUCCESS;
}

/* Each write starts where the last ended, so no byte is left out, and none is ever changed. */
HT_INLINE ht_error ht_write(ht_run_header* run, const ht_write_data* data) {
  HT_TRY(ht_check_run(run, HT_RUN));
  if (data->offset != run->written) return HT_OUT_OF_ORDER;
  if (run->written + data->size > HT_INPUTS_BYTES) return HT_OUT_OF_RANGE;
  sol_memcpy_(ht_inputs_of(run) + run->written, data + 1, data->size);
  run->written += data->size;
  return HT_SUCCESS;
}

/* Returns one byte: whether the run is finished. */
HT_INLINE ht_error ht_take_step(ht_account* account, const ht_step_data* data,
                                const ht_key* program) {
  ht_run_header* run = ht_run_of(account);
  HT_TRY(ht_check_run(run, HT_RUN));
  if (run->written != HT_INPUTS_BYTES) return HT_INPUTS_MISSING;
  if (data->number != run->steps++) return HT_OUT_OF_ORDER;
  uint8_t* areas[HT_AREAS];
  areas[HT_AREA_INPUTS] = ht_inputs_of(run);
  areas[HT_AREA_OUTPUTS] = ht_outputs_of(run);
  areas[HT_AREA_WORKSPACE] = ht_workspace_of(run);
  areas[HT_AREA_SEED] = (uint8_t*)&run->seed;
  ht_account* weights = ht_next_account(ht_next_account(account));
  HT_TRY(ht_find_weights(areas + HT_AREA_WEIGHTS, weights, program));

  ht_cursor cursor = {run->cursor[0], run->cursor[1]};
  const ht_progress progress = ht_advance(areas, &cursor, ht_linked_costs, data->budget);
  if (progress == HT_REFUSED) return HT_FAILED_CHECK + cursor.step;
  run->cursor[0] = cursor.step;
  run->cursor[1] = cursor.tile;
  const uint8_t is_finished = progress == HT_FINISHED;
  if (is_finished) run->header.kind = HT_FINISHED_RUN;
  sol_set_return_data(&is_finished, 1);
  return HT_SUCCESS;
}

HT_INLINE ht_error ht_result(ht_run_header* run, const ht_result_data* data) {
  HT_TRY(ht_check_run(run, HT_FINISHED_RUN));
  if (data->offset > HT_OUTPUTS_BYTES) return HT_OUT_OF_RANGE;
  const uint64_t rest = HT_OUTPUTS_BYTES - data->offset;
  sol_set_return_data(ht_outputs_of(run) + data->offset,
                      rest < HT_RETURN_BYTES ? rest : HT_RETURN_BYTES);
  return HT_SUCCESS;
}

#endif
