/* What Solana gives a program: its accounts, its heap and its system calls. */
#ifndef HT_SOLANA_PROGRAM_SYSTEM_H
#define HT_SOLANA_PROGRAM_SYSTEM_H

#include "base.h"
#include "solana/program/interface.h"

#ifndef HT_HEAP
#define HT_HEAP ((uint8_t*)0x300000000) /* NOLINT(performance-no-int-to-ptr) */
#endif

enum { HT_NOT_A_DUPLICATE = 0xff, HT_ROOM_TO_GROW = 10240 };

/* Of a duplicate there are only the first eight bytes. */
typedef struct {
  uint8_t duplicate_of;
  uint8_t is_signer;
  uint8_t is_writable;
  uint8_t unused[5];
  ht_key address;
  ht_key owner;
  uint64_t lamports;
  uint64_t size;
  uint8_t data[];
} ht_account;

typedef struct {
  const void* start;
  uint64_t size;
} ht_slice;

void sol_memcpy_(void* to, const void* from, uint64_t size);
void sol_set_return_data(const void* data, uint64_t size);
uint64_t sol_sha256(const ht_slice* slices, uint64_t count, ht_key* digest);

HT_INLINE uint64_t ht_round_up_to_8(uint64_t size) { return (size + 7) & ~(uint64_t)7; }

/* The accounts come after their count. */
HT_INLINE ht_account* ht_first_account(uint64_t* input) { return (ht_account*)(input + 1); }

/* After an account's data come its room to grow and its rent epoch. */
HT_INLINE ht_account* ht_next_account(ht_account* account) {
  return (ht_account*)(account->data + ht_round_up_to_8(account->size) + HT_ROOM_TO_GROW + 8);
}

/* An instruction's data lies between its size and the program's address. */
HT_INLINE uint64_t ht_data_size(const void* data) { return ((const uint64_t*)data)[-1]; }

HT_INLINE const ht_key* ht_own_address(const void* data) {
  return (const ht_key*)((const uint8_t*)data + ht_data_size(data));
}

/* Solana's VM loads words from any address. */
HT_SHARED uint64_t ht_keys_differ(const ht_key* a, const ht_key* b) {
  return (a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) | (a->words[2] ^ b->words[2]) |
         (a->words[3] ^ b->words[3]);
}

#endif
