/* A libFuzzer entry for a Solana program, compiled natively after its model, HT_MODEL. An
 * input is a series of instructions on a few accounts that last. Each is: how many accounts, a byte
 * for each (its number, and whether it signs and is writable), the data's size, and the data. */
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

#include "sha256.h"
#include HT_MODEL

static _Alignas(8) uint8_t heap[HT_OUTPUTS_BYTES + 7 + HT_WORKSPACE_BYTES];

#define ROUNDED(bytes) (((bytes) + 7) / 8 * 8)
#define HT_HEAP heap
#define HT_BUILD 1
#define HT_HAS_CALL 1
#define HT_HAS_RUNS 1
#define HT_RUN_BYTES                                                              \
  (sizeof(ht_run_header) + ROUNDED(HT_OUTPUTS_BYTES) + ROUNDED(HT_INPUTS_BYTES) + \
   HT_WORKSPACE_BYTES)
#define HT_WEIGHTS_ACCOUNTS 1
/* The model's native entry has taken these two names. */
#undef HT_TRY
#define ht_call ht_call_instruction
#include "solana/program.c"

#define CHECK(condition) ((condition) ? (void)0 : abort())

const ht_cost ht_linked_costs[HT_STEPS] = {[0 ... HT_STEPS - 1] = {.to_start = 1, .per_tile = 2}};

void sol_memcpy_(void* to, const void* from, uint64_t size) { memcpy(to, from, size); }

void sol_set_return_data(const void* data, uint64_t size) {
  CHECK(size <= HT_RETURN_BYTES && __asan_region_is_poisoned((void*)data, size) == NULL);
}

uint64_t sol_sha256(const ht_slice* slices, uint64_t count, ht_key* digest) {
  ht_sha256 hash = ht_sha256_start();
  for (uint64_t i = 0; i < count; ++i) ht_sha256_add(&hash, slices[i].start, slices[i].size);
  const ht_digest text = ht_sha256_digest(&hash);
  for (size_t i = 0; i < sizeof *digest; ++i) {
    const char pair[] = {text.hex[2 * i], text.hex[2 * i + 1], 0};
    ((uint8_t*)digest)[i] = (uint8_t)strtol(pair, NULL, 16);
  }
  return 0;
}

enum { ACCOUNTS = 8, MOST_GIVEN = 4, SIGNS = 8, WRITABLE = 16 };
enum { MOST_DATA = 1024 };
_Static_assert(HT_RUN_BYTES <= MOST_DATA, "the model must be small");

typedef union {
  ht_account head;
  uint8_t room[sizeof(ht_account) + MOST_DATA];
} stored_account;

static const ht_key program_address = {{1, 2, 3, 4}};
static stored_account ledger[ACCOUNTS];

/* Two people, two accounts for runs and one for weights, two too small, and another program's. */
static void reset_ledger(void) {
  const uint64_t weights = sizeof(ht_weights_header) + ht_weights_bytes[0];
  const uint64_t sizes[ACCOUNTS] = {0, 0, HT_RUN_BYTES, HT_RUN_BYTES, weights, 48, 8, weights};
  memset(ledger, 0, sizeof ledger);
  for (int i = 0; i < ACCOUNTS; ++i) {
    ht_account* head = &ledger[i].head;
    head->duplicate_of = HT_NOT_A_DUPLICATE;
    head->address.words[0] = 100 + i;
    if (i >= 2 && i < 7) head->owner = program_address;
    head->lamports = 1000;
    head->size = sizes[i];
  }
}

/* Lays an instruction out as Solana does. All that the program has no right to touch is poisoned.
 */
static void* serialize(uint64_t* input, const uint8_t* given, int count, ht_account** places,
                       const uint8_t* data, uint64_t size) {
  *input = count;
  uint8_t* at = (uint8_t*)ht_first_account(input);
  for (int i = 0; i < count; ++i) {
    const int number = given[i] % ACCOUNTS;
    int first = 0;
    while (given[first] % ACCOUNTS != number) ++first;
    if (first < i) {
      places[i] = NULL;
      *at = (uint8_t)first;
      at += 8;
      continue;
    }
    ht_account* account = places[i] = (ht_account*)at;
    *account = ledger[number].head;
    memcpy(account->data, ledger[number].head.data, account->size);
    account->is_signer = (given[i] & SIGNS) != 0;
    account->is_writable = (given[i] & WRITABLE) != 0;
    at = (uint8_t*)ht_next_account(account);
    uint8_t* end = account->data + account->size;
    ASAN_POISON_MEMORY_REGION(end, at - end);
  }
  memcpy(at, &size, sizeof size);
  at += sizeof size;
  memcpy(at, data, size);
  memcpy(at + size, &program_address, sizeof program_address);
  ASAN_POISON_MEMORY_REGION(at + size + sizeof program_address, 4096);
  return at;
}

static int has_signed(const ht_key* key, ht_account* const* places, int count) {
  for (int i = 0; i < count; ++i) {
    if (places[i] && places[i]->is_signer && !ht_keys_differ(&places[i]->address, key)) return 1;
  }
  return 0;
}

/* Keeps what an instruction did, if it had the right to. */
static void commit(const uint8_t* given, ht_account* const* places, int count) {
  uint64_t minted = 0;
  for (int i = 0; i < count; ++i) {
    CHECK(places[i] != NULL);
    const ht_account* now = places[i];
    stored_account* old = &ledger[given[i] % ACCOUNTS];
    minted += now->lamports - old->head.lamports;
    CHECK(now->size <= old->head.size);
    CHECK(now->is_writable || now->lamports == old->head.lamports);
    if (now->size < old->head.size || memcmp(now->data, old->head.data, now->size) != 0 ||
        now->lamports < old->head.lamports) {
      const ht_header* header = (const ht_header*)old->head.data;
      const ht_key* master = header->kind == HT_FRESH ? &now->address : &header->authority;
      CHECK(now->is_writable && !ht_keys_differ(&old->head.owner, &program_address));
      CHECK(has_signed(master, places, count));
      CHECK(header->kind != HT_SEALED_WEIGHTS || now->size == 0);
    }
    old->head = *now;
    memcpy(old->head.data, now->data, now->size);
  }
  CHECK(minted == 0);
}

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t* at, size_t size) {
  static uint64_t input[8192];
  const uint8_t* end = at + size;
  reset_ledger();
  while (end - at >= MOST_GIVEN + 2) {
    const int count = *at++ % (MOST_GIVEN + 1);
    const uint8_t* given = at;
    const uint64_t data_size = given[count];
    at += count + 1;
    if (data_size > (uint64_t)(end - at)) break;

    ht_account* places[MOST_GIVEN];
    ASAN_UNPOISON_MEMORY_REGION(input, sizeof input);
    void* data = serialize(input, given, count, places, at, data_size);
    if (entrypoint(input, data) == HT_SUCCESS) commit(given, places, count);
    at += data_size;
  }
  return 0;
}
