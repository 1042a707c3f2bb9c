/* The entry point of a model's program. Before it come the model (solana/model.h) and:
 *
 *   HT_BUILD             a number, never 0, that tells this build from any other
 *   HT_HAS_CALL          whether it has the instruction that runs the model in one go
 *   HT_HAS_RUNS          whether it has those that run it in an account, of HT_RUN_BYTES
 *   HT_WEIGHTS_ACCOUNTS  how many accounts hold the weights, with HT_WEIGHTS_DIGESTS; or 0
 *
 * The linker adds ht_linked_weights and ht_linked_costs. src/backend/solana/transactions.cpp has a
 * bound on the compute units of each instruction. */
#include "solana/program/running.h"

HT_INLINE int ht_is_whole_write(const ht_write_data* data, uint64_t size) {
  return size >= sizeof *data && size - sizeof *data == data->size;
}

/* How many accounts the instruction takes, or -1 if its data is not that of any instruction. */
HT_INLINE int64_t ht_accounts_taken(const void* data) {
  const uint64_t size = ht_data_size(data);
  if (size < sizeof(uint64_t)) return -1;
  switch (*(const uint64_t*)data) {
#if HT_HAS_CALL
    case HT_CALL: return size == sizeof(ht_start_data) + HT_INPUTS_BYTES ? HT_WEIGHTS_ACCOUNTS : -1;
#endif
#if HT_HAS_RUNS
    case HT_BEGIN: return size == sizeof(ht_start_data) ? 2 : -1;
    case HT_WRITE: return ht_is_whole_write(data, size) ? 2 : -1;
    case HT_STEP: return size == sizeof(ht_step_data) ? 2 + HT_WEIGHTS_ACCOUNTS : -1;
    case HT_RESULT: return size == sizeof(ht_result_data) ? 1 : -1;
#endif
#if HT_WEIGHTS_ACCOUNTS
    case HT_WRITE_WEIGHTS: return ht_is_whole_write(data, size) ? 2 : -1;
    case HT_SEAL_WEIGHTS: return size == sizeof(ht_seal_data) ? 2 : -1;
    case HT_BEGIN_WEIGHTS:
#endif
    /* Every build can close, since it may have replaced one that left accounts. */
    case HT_CLOSE: return size == sizeof(uint64_t) ? 2 : -1;
    default: return -1;
  }
}

uint64_t entrypoint(uint64_t* input, void* data) {
  const int64_t accounts = ht_accounts_taken(data);
  if (accounts < 0) return HT_BAD_INSTRUCTION;
  HT_TRY(ht_check_accounts(input, accounts));

  const uint64_t tag = *(const uint64_t*)data;
  const ht_key* program = ht_own_address(data);
  ht_account* account = ht_first_account(input);
  if (HT_HAS_CALL && tag == HT_CALL) return ht_call(account, data, program);

  HT_TRY(ht_check_ours(account, program));
  if (HT_HAS_RUNS && tag == HT_RESULT) return ht_result(ht_run_of(account), data);

  HT_TRY(ht_check_authority(account));
  switch (tag) {
#if HT_HAS_RUNS
    case HT_BEGIN: return ht_begin(account, data);
    case HT_WRITE: return ht_write(ht_run_of(account), data);
    case HT_STEP: return ht_take_step(account, data, program);
#endif
#if HT_WEIGHTS_ACCOUNTS
    case HT_BEGIN_WEIGHTS: return ht_begin_weights(account);
    case HT_WRITE_WEIGHTS: return ht_write_weights(account, data);
    case HT_SEAL_WEIGHTS: return ht_seal_weights(account, data);
#endif
    default: return ht_close(account);
  }
}
