#undef _GNU_SOURCE
#define _GNU_SOURCE

#include "threading.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "hardtack_pool.h"
#include "weak_threads.h"

struct ht_threads {
  hardtack_pool* pool;
  int count;
  int users;
  ht_lock at_work;
};

static bool try_lock(ht_lock* lock) {
  return __atomic_exchange_n(&lock->is_taken, 1, __ATOMIC_ACQUIRE) == 0;
}

void ht_take_lock(ht_lock* lock) {
  while (!try_lock(lock)) sched_yield();
}

void ht_leave_lock(ht_lock* lock) { __atomic_store_n(&lock->is_taken, 0, __ATOMIC_RELEASE); }

static int count_processors(void) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  int count = 0;
  for (int i = 0; i < CPU_SETSIZE; ++i) count += CPU_ISSET(i, &allowed) != 0;
  return count;
}

ht_threads* ht_open_threads(int count) {
  if (count <= 0) count = count_processors();
  if (count == 1 || pthread_create == NULL) return NULL;
  ht_threads* threads = malloc(sizeof *threads);
  if (threads == NULL) return NULL;
  *threads = (ht_threads){.pool = hardtack_pool_create(count), .count = count, .users = 1};
  if (threads->pool != NULL) return threads;
  free(threads);
  return NULL;
}

ht_threads* ht_share_threads(ht_threads* threads) {
  if (threads != NULL) __atomic_fetch_add(&threads->users, 1, __ATOMIC_RELAXED);
  return threads;
}

void ht_release_threads(ht_threads* threads) {
  if (threads == NULL || __atomic_sub_fetch(&threads->users, 1, __ATOMIC_ACQ_REL) > 0) return;
  hardtack_pool_destroy(threads->pool);
  free(threads);
}

static void run_job(void* shared, const hardtack_job* job) {
  ht_threads* threads = shared;
  const bool has_pool = try_lock(&threads->at_work);
  hardtack_pool_run(has_pool ? threads->pool : NULL, job);
  if (has_pool) ht_leave_lock(&threads->at_work);
}

void ht_lend_threads(ht_threads* threads, hardtack_context* context) {
  if (threads == NULL) return;
  context->threads = threads->count;
  context->parallel_for = run_job;
  context->pool = threads;
}
