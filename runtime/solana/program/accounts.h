/* Who may use an account, and how it is closed. */
#ifndef HT_SOLANA_PROGRAM_ACCOUNTS_H
#define HT_SOLANA_PROGRAM_ACCOUNTS_H

#include "solana/program/system.h"
#include "solana/registers.h"

#define HT_TRY(check)                      \
  do {                                     \
    const ht_error error = (check);        \
    if (error != HT_SUCCESS) return error; \
  } while (0)

HT_INLINE ht_header* ht_header_of(ht_account* account) { return (ht_header*)account->data; }

/* That there are `count` accounts, all different. Only then may they be walked. */
HT_INLINE ht_error ht_check_accounts(uint64_t* input, uint64_t count) {
  if (*input != count) return HT_WRONG_ACCOUNT_COUNT;
  ht_account* account = ht_first_account(input);
  HT_ROLLED
  for (uint64_t i = 0; i < count; ++i) {
    if (account->duplicate_of != HT_NOT_A_DUPLICATE) return HT_DUPLICATE_ACCOUNT;
    account = ht_next_account(account);
  }
  return HT_SUCCESS;
}

/* That only this program can have written the account's header. */
HT_INLINE ht_error ht_check_ours(const ht_account* account, const ht_key* program) {
  if (ht_keys_differ(&account->owner, program)) return HT_WRONG_OWNER;
  return account->size < sizeof(ht_header) ? HT_WRONG_SIZE : HT_SUCCESS;
}

/* That the next account may change this one. A fresh account has no authority yet, so it must sign
 * for itself: else anyone could take it between its creation and its first use. */
HT_INLINE ht_error ht_check_authority(ht_account* account) {
  const ht_account* authority = ht_next_account(account);
  const ht_header* header = ht_header_of(account);
  if (!account->is_writable) return HT_NOT_WRITABLE;
  if (!authority->is_signer) return HT_NOT_SIGNED;
  if (header->kind == HT_FRESH) return account->is_signer ? HT_SUCCESS : HT_NOT_SIGNED;
  return ht_keys_differ(&header->authority, &authority->address) ? HT_WRONG_AUTHORITY : HT_SUCCESS;
}

HT_INLINE void ht_claim(ht_account* account, uint64_t kind) {
  ht_header* header = ht_header_of(account);
  header->kind = kind;
  sol_memcpy_(&header->authority, &ht_next_account(account)->address, sizeof(ht_key));
}

/* Empties the account and hands it to the system program, whose address is zeros, so that new
 * lamports in the same transaction cannot bring it back. */
HT_INLINE ht_error ht_close(ht_account* account) {
  ht_account* authority = ht_next_account(account);
  if (!authority->is_writable) return HT_NOT_WRITABLE;
  authority->lamports += account->lamports;
  account->lamports = 0;
  account->size = 0;
  for (int i = 0; i < 4; ++i) account->owner.words[i] = 0;
  return HT_SUCCESS;
}

#endif
