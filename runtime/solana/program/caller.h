/* How another program gets a model's result. It is for the caller to check that the address of the
 * model's program is one that it trusts, and that no account it walks is a duplicate. */
#ifndef HT_SOLANA_PROGRAM_CALLER_H
#define HT_SOLANA_PROGRAM_CALLER_H

#include "solana/program/system.h"

enum { HT_MOST_WEIGHTS_ACCOUNTS = 16 };

typedef struct {
  uint64_t build;
  uint64_t inputs_bytes;
  uint64_t outputs_bytes;
  uint64_t weights_accounts;
} ht_program_facts;

/* The three structures of sol_invoke_signed_c. */
typedef struct {
  const ht_key* address;
  uint8_t is_writable;
  uint8_t is_signer;
} ht_account_role;

typedef struct {
  const ht_key* program;
  const ht_account_role* accounts;
  uint64_t account_count;
  const void* data;
  uint64_t data_size;
} ht_instruction;

typedef struct {
  const ht_key* address;
  uint64_t* lamports;
  uint64_t size;
  uint8_t* data;
  const ht_key* owner;
  uint64_t rent_epoch;
  uint8_t is_signer;
  uint8_t is_writable;
  uint8_t is_executable;
} ht_account_info;

uint64_t sol_invoke_signed_c(const ht_instruction* instruction, const ht_account_info* accounts,
                             uint64_t account_count, const void* signers, uint64_t signer_count);
uint64_t sol_get_return_data(void* data, uint64_t size, ht_key* program);

/* Runs the model now. The accounts of its weights, if it has any, come next after `program`. The
 * inputs follow `start`, whose seed is the caller's to set. If the model fails, so does the whole
 * transaction. */
HT_FUNCTION void ht_call_program(const ht_program_facts* facts, ht_account* program,
                                 ht_start_data* start, void* outputs) {
  ht_account_role roles[HT_MOST_WEIGHTS_ACCOUNTS];
  ht_account_info infos[HT_MOST_WEIGHTS_ACCOUNTS];
  ht_account* account = program;
  for (uint64_t k = 0; k < facts->weights_accounts; ++k) {
    account = ht_next_account(account);
    roles[k] = (ht_account_role){.address = &account->address};
    infos[k] = (ht_account_info){.address = &account->address,
                                 .lamports = &account->lamports,
                                 .size = account->size,
                                 .data = account->data,
                                 .owner = &account->owner};
  }
  start->tag = HT_CALL;
  start->build = facts->build;
  const ht_instruction call = {&program->address, roles, facts->weights_accounts, start,
                               sizeof *start + facts->inputs_bytes};
  sol_invoke_signed_c(&call, infos, facts->weights_accounts, NULL, 0);
  ht_key from;
  sol_get_return_data(outputs, facts->outputs_bytes, &from);
}

/* The run in the account, or null unless it is a finished one of this program and build. Anyone can
 * run a model on anything, so check whose it is, or its inputs and its seed. */
HT_FUNCTION const ht_run_header* ht_finished_run(const ht_program_facts* facts,
                                                 const ht_key* program, const ht_account* account) {
  const ht_run_header* run = (const ht_run_header*)account->data;
  if (ht_keys_differ(&account->owner, program) || account->size < sizeof *run) return NULL;
  return run->header.kind == HT_FINISHED_RUN && run->build == facts->build ? run : NULL;
}

HT_FUNCTION const uint8_t* ht_run_outputs(const ht_run_header* run) {
  return (const uint8_t*)(run + 1);
}

HT_FUNCTION const uint8_t* ht_run_inputs(const ht_program_facts* facts, const ht_run_header* run) {
  return ht_run_outputs(run) + ht_round_up_to_8(facts->outputs_bytes);
}

#endif
