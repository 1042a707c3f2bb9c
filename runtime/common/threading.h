/* Threads that several runs share, and the little locking that a library needs. */
#ifndef HT_THREADING_H
#define HT_THREADING_H

#include <stdbool.h>

#include "hardtack.h"

/* For a few instructions at a time. It is open when zeroed. */
typedef struct ht_lock {
  int is_taken;
} ht_lock;

void ht_take_lock(ht_lock* lock);
void ht_leave_lock(ht_lock* lock);

typedef struct ht_threads ht_threads;

/* `count` includes the caller, and 0 means one for each processor. Gives null, which stands for the
 * calling thread alone, if that is all that is asked for or to be had. */
ht_threads* ht_open_threads(int count);
ht_threads* ht_share_threads(ht_threads* threads);
void ht_release_threads(ht_threads* threads);

/* Makes the context use them. While they work for one run, another does its step by itself. */
void ht_lend_threads(ht_threads* threads, hardtack_context* context);

#endif
