/* Threads that several runs share, and the little locking that the library needs. */
#ifndef ORT_THREADING_H
#define ORT_THREADING_H

#include <stdbool.h>

#include "hardtack.h"

/* For a few instructions at a time. It is open when zeroed. */
typedef struct ort_lock {
  int is_taken;
} ort_lock;

void ort_take_lock(ort_lock* lock);
void ort_leave_lock(ort_lock* lock);

typedef struct ort_threads ort_threads;

/* `count` includes the caller, and 0 means one for each processor. Gives null, which stands for the
 * calling thread alone, if that is all that is asked for or to be had. */
ort_threads* ort_start_threads(int count);
ort_threads* ort_share_threads(ort_threads* threads);
void ort_release_threads(ort_threads* threads);

/* Makes the context use them. While they work for one run, another does its step by itself. */
void ort_lend_threads(ort_threads* threads, hardtack_context* context);

#endif
