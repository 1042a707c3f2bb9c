/* Where the weights are: in the program, or in accounts that are sealed against its digests. */
#ifndef HT_SOLANA_PROGRAM_WEIGHTS_H
#define HT_SOLANA_PROGRAM_WEIGHTS_H

#include "solana/model.h"
#include "solana/program/accounts.h"

#if HT_WEIGHTS_ACCOUNTS == 0

extern const uint8_t ht_linked_weights[];

HT_INLINE ht_error ht_find_weights(uint8_t** parts, ht_account* account, const ht_key* program) {
  (void)account;
  (void)program;
  const uint8_t* part = ht_linked_weights;
  for (int k = 0; k < HT_WEIGHTS_PARTS; ++k) {
    parts[k] = (uint8_t*)part;
    part += ht_weights_bytes[k];
  }
  return HT_SUCCESS;
}

#else

static const ht_key ht_weights_digests[HT_WEIGHTS_ACCOUNTS] = HT_WEIGHTS_DIGESTS;

HT_INLINE ht_weights_header* ht_weights_of(ht_account* account) {
  return (ht_weights_header*)account->data;
}

HT_INLINE uint8_t* ht_part_in(ht_account* account) {
  return account->data + sizeof(ht_weights_header);
}

HT_INLINE uint64_t ht_part_size(const ht_account* account) {
  return account->size - sizeof(ht_weights_header);
}

/* Whoever sealed an account, it holds the right bytes if it has the right digest. */
HT_SHARED ht_error ht_find_weights(uint8_t** parts, ht_account* account, const ht_key* program) {
  for (int k = 0; k < HT_WEIGHTS_ACCOUNTS; ++k) {
    HT_TRY(ht_check_ours(account, program));
    if (ht_header_of(account)->kind != HT_SEALED_WEIGHTS) return HT_WRONG_KIND;
    if (ht_part_size(account) != (uint64_t)ht_weights_bytes[k] ||
        ht_keys_differ(&ht_weights_of(account)->digest, &ht_weights_digests[k])) {
      return HT_WRONG_WEIGHTS;
    }
    parts[k] = ht_part_in(account);
    account = ht_next_account(account);
  }
  return HT_SUCCESS;
}

HT_INLINE ht_error ht_begin_weights(ht_account* account) {
  if (ht_header_of(account)->kind != HT_FRESH) return HT_WRONG_KIND;
  if (account->size < sizeof(ht_weights_header)) return HT_WRONG_SIZE;
  ht_claim(account, HT_UNSEALED_WEIGHTS);
  return HT_SUCCESS;
}

/* Writes may come in any order. Each voids what was hashed before it. */
HT_INLINE ht_error ht_write_weights(ht_account* account, const ht_write_data* data) {
  if (ht_header_of(account)->kind != HT_UNSEALED_WEIGHTS) return HT_WRONG_KIND;
  const uint64_t size = ht_part_size(account);
  if (data->offset > size || data->size > size - data->offset) return HT_OUT_OF_RANGE;
  sol_memcpy_(ht_part_in(account) + data->offset, data + 1, data->size);
  ht_weights_of(account)->pieces = 0;
  return HT_SUCCESS;
}

/* A part may be too long to hash in one transaction, so its digest is a chain: the SHA-256 of the
 * first piece, then that of the digest so far and the next piece. The last piece seals it. */
HT_INLINE ht_error ht_seal_weights(ht_account* account, const ht_seal_data* data) {
  ht_weights_header* weights = ht_weights_of(account);
  if (weights->header.kind != HT_UNSEALED_WEIGHTS) return HT_WRONG_KIND;
  if (data->part >= HT_WEIGHTS_ACCOUNTS) return HT_OUT_OF_RANGE;
  if (ht_part_size(account) != (uint64_t)ht_weights_bytes[data->part]) return HT_WRONG_SIZE;
  if (data->piece != weights->pieces) return HT_OUT_OF_ORDER;

  const uint64_t start = weights->pieces++ * HT_PIECE_BYTES;
  const uint64_t rest = ht_part_size(account) - start;
  const ht_slice slices[] = {
      {&weights->digest, start == 0 ? 0 : sizeof(ht_key)},
      {ht_part_in(account) + start, rest < HT_PIECE_BYTES ? rest : HT_PIECE_BYTES}};
  ht_key digest;
  sol_sha256(slices, 2, &digest);
  sol_memcpy_(&weights->digest, &digest, sizeof digest);
  if (rest > HT_PIECE_BYTES) return HT_SUCCESS;

  if (ht_keys_differ(&digest, &ht_weights_digests[data->part])) return HT_WRONG_WEIGHTS;
  weights->header.kind = HT_SEALED_WEIGHTS;
  return HT_SUCCESS;
}

#endif

#endif
