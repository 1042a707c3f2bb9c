/* The instructions, accounts and errors of a model's program, for it and for those that call it.
 * Numbers are little-endian. docs/solana-program.md says what each instruction checks. */
#ifndef HT_SOLANA_PROGRAM_INTERFACE_H
#define HT_SOLANA_PROGRAM_INTERFACE_H

#include <stdint.h>

enum {
  HT_RETURN_BYTES = 1024,  /* The most that one instruction can return. */
  HT_PIECE_BYTES = 2000000 /* Of weights, which one transaction can hash. */
};

/* An address, or a SHA-256. */
typedef struct {
  uint64_t words[4];
} ht_key;

/* The tag that starts an instruction's data, with its accounts. */
enum {
  HT_CALL = 1,      /* weights... */
  HT_BEGIN,         /* run, authority */
  HT_WRITE,         /* run, authority */
  HT_STEP,          /* run, authority, weights... */
  HT_RESULT,        /* run */
  HT_CLOSE,         /* run or weights, authority */
  HT_BEGIN_WEIGHTS, /* weights, authority */
  HT_WRITE_WEIGHTS, /* weights, authority */
  HT_SEAL_WEIGHTS   /* weights, authority */
};

/* The data of HT_BEGIN, and of HT_CALL, where the inputs follow it. */
typedef struct {
  uint64_t tag;
  uint64_t build; /* That the caller expects, or 0 for any. */
  uint64_t seed;
} ht_start_data;

/* Of HT_WRITE and HT_WRITE_WEIGHTS. The bytes follow. */
typedef struct __attribute__((packed)) {
  uint64_t tag;
  uint64_t offset;
  uint32_t size;
} ht_write_data;

typedef struct {
  uint64_t tag;
  uint64_t number;
  uint64_t budget; /* In compute units. */
} ht_step_data;

typedef struct {
  uint64_t tag;
  uint64_t offset;
} ht_result_data;

typedef struct {
  uint64_t tag;
  uint64_t part;
  uint64_t piece;
} ht_seal_data;

/* The kinds of account. A reader that checks the kind cannot take a run for finished too soon. */
enum { HT_FRESH, HT_RUN, HT_FINISHED_RUN, HT_UNSEALED_WEIGHTS, HT_SEALED_WEIGHTS };

/* What every account starts with. */
typedef struct {
  uint64_t kind;
  ht_key authority;
} ht_header;

/* The outputs, the inputs and the workspace follow, each at a multiple of 8. */
typedef struct {
  ht_header header;
  uint64_t build;
  uint64_t seed;
  uint64_t written; /* Bytes of the inputs. */
  uint64_t steps;
  uint32_t cursor[2];
} ht_run_header;

/* One part of the weights follows. */
typedef struct {
  ht_header header;
  uint64_t pieces; /* That are in the digest. */
  ht_key digest;
} ht_weights_header;

typedef enum {
  HT_SUCCESS = 0,
  HT_BAD_INSTRUCTION = 6000, /* Where Anchor starts a program's own errors. */
  HT_WRONG_ACCOUNT_COUNT,
  HT_DUPLICATE_ACCOUNT,
  HT_WRONG_OWNER,
  HT_NOT_SIGNED,
  HT_NOT_WRITABLE,
  HT_WRONG_SIZE,
  HT_WRONG_KIND,
  HT_WRONG_AUTHORITY,
  HT_OTHER_BUILD,
  HT_OUT_OF_ORDER,
  HT_OUT_OF_RANGE,
  HT_INPUTS_MISSING,
  HT_WRONG_WEIGHTS,
  HT_FAILED_CHECK = 7000 /* Plus the number of the model's step that the inputs fail. */
} ht_error;

#endif
