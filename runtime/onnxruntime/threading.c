#undef _GNU_SOURCE
#define _GNU_SOURCE

#include "threading.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "hardtack_pool.h"
#include "weak_threads.h"

struct ort_threads {
  hardtack_pool* pool;
  int count;
  int users;
  ort_lock at_work;
};

static bool try_lock(ort_lock* lock) {
  return __atomic_exchange_n(&lock->is_taken, 1, __ATOMIC_ACQUIRE) == 0;
}

void ort_take_lock(ort_lock* lock) {
  while (!try_lock(lock)) sched_yield();
}

void ort_leave_lock(ort_lock* lock) { __atomic_store_n(&lock->is_taken, 0, __ATOMIC_RELEASE); }

static int count_processors(void) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  int count = 0;
  for (int i = 0; i < CPU_SETSIZE; ++i) count += CPU_ISSET(i, &allowed) != 0;
  return count;
}

ort_threads* ort_start_threads(int count) {
  if (count <= 0) count = count_processors();
  if (count == 1 || pthread_create == NULL) return NULL;
  ort_threads* threads = malloc(sizeof *threads);
  if (threads == NULL) return NULL;
  *threads = (ort_threads){.pool = hardtack_pool_create(count), .count = count, .users = 1};
  if (threads->pool != NULL) return threads;
  free(threads);
  return NULL;
}

ort_threads* ort_share_threads(ort_threads* threads) {
  if (threads != NULL) __atomic_fetch_add(&threads->users, 1, __ATOMIC_RELAXED);
  return threads;
}

void ort_release_threads(ort_threads* threads) {
  if (threads == NULL || __atomic_sub_fetch(&threads->users, 1, __ATOMIC_ACQ_REL) > 0) return;
  hardtack_pool_destroy(threads->pool);
  free(threads);
}

static void run_job(void* shared, const hardtack_job* job) {
  ort_threads* threads = shared;
  const bool has_pool = try_lock(&threads->at_work);
  hardtack_pool_run(has_pool ? threads->pool : NULL, job);
  if (has_pool) ort_leave_lock(&threads->at_work);
}

void ort_lend_threads(ort_threads* threads, hardtack_context* context) {
  if (threads == NULL) return;
  context->threads = threads->count;
  context->parallel_for = run_job;
  context->pool = threads;
}
