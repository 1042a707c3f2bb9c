/* The caller opens a job, works on it, closes it, and waits only for the workers that joined. So a
 * worker that is asleep, or has lost its core, holds nobody up. */
#include "hardtack_pool.h"

#ifdef __wasi__ /* It has no threads, so the caller does each job alone. */

#include <stdlib.h>

hardtack_pool* hardtack_pool_create(int threads) {
  (void)threads;
  return malloc(1);
}

void hardtack_pool_run(void* pool, const hardtack_job* job) {
  (void)pool;
  if (job->tiles > 0) job->kernel(job->args, 0, job->tiles, job->scratch);
}

void hardtack_pool_destroy(hardtack_pool* pool) { free(pool); }

#else

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>

/* Below this many operations, handing a job to other cores takes longer than doing it. */
#define WORTH_SHARING 50000.0f

/* About a tenth of a millisecond: longer than the gap between two steps of a model. */
enum { SPINS_BEFORE_SLEEP = 4000 };

/* Kernels keep their buffers in the workspace. The usual 8 MB would crowd a 32-bit address space.
 */
enum { STACK_BYTES = 1 << 20 };

/* `attendance` holds this bit while workers may join, plus JOINED for each one at work. */
enum { OPEN = 1, JOINED = 2 };

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_SEQ_CST)
#define REPLACE(place, expected, value)                                             \
  __atomic_compare_exchange_n(&(place), &(expected), value, true, __ATOMIC_SEQ_CST, \
                              __ATOMIC_SEQ_CST)

/* On AArch64 two of glibc's types are this much larger than musl's, and a shared library that was
 * compiled for musl may be run by either. */
enum { GLIBC_ROOM = 8 };

typedef struct worker {
  hardtack_pool* pool;
  pthread_t thread;
} worker;

struct hardtack_pool {
  const hardtack_job* job;
  ptrdiff_t next_tile;
  int attendance;
  unsigned generation; /* grows with each job, and at the end */
  int sleepers;
  bool stopping;
  pthread_mutex_t mutex;
  char mutex_room[GLIBC_ROOM];
  pthread_cond_t wake;
  int threads;
  worker workers[]; /* the first place is the caller's */
};

static void relax(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

/* Shares shrink as the job does: long ones keep caches warm, and short ones even out the end. */
static void take_tiles(hardtack_pool* pool, size_t thread) {
  const hardtack_job* job = pool->job;
  if (thread >= (size_t)job->threads) return; /* The workspace has no scratch for it. */
  unsigned char* scratch = thread == 0 || job->scratch == NULL
                               ? job->scratch
                               : job->scratch + thread * job->scratch_bytes;
  ptrdiff_t begin = LOAD(pool->next_tile);
  while (begin < job->tiles) {
    const ptrdiff_t end = begin + 1 + (job->tiles - begin - 1) / (2 * pool->threads);
    if (!REPLACE(pool->next_tile, begin, end)) continue;
    job->kernel(job->args, begin, end, scratch);
    begin = LOAD(pool->next_tile);
  }
}

static void announce(hardtack_pool* pool) {
  ADD(pool->generation, 1);
  if (LOAD(pool->sleepers) == 0) return;
  pthread_mutex_lock(&pool->mutex);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->mutex);
}

static void await_announcement(hardtack_pool* pool, unsigned seen) {
  for (int spin = 0; spin < SPINS_BEFORE_SLEEP; ++spin) {
    if (LOAD(pool->generation) != seen) return;
    relax();
  }
  pthread_mutex_lock(&pool->mutex);
  ADD(pool->sleepers, 1);
  while (LOAD(pool->generation) == seen) pthread_cond_wait(&pool->wake, &pool->mutex);
  ADD(pool->sleepers, -1);
  pthread_mutex_unlock(&pool->mutex);
}

static bool join_job(hardtack_pool* pool) {
  int attendance = LOAD(pool->attendance);
  while (attendance & OPEN) {
    if (REPLACE(pool->attendance, attendance, attendance + JOINED)) return true;
  }
  return false;
}

static void* serve(void* argument) {
  const worker* self = argument;
  hardtack_pool* pool = self->pool;
  for (;;) {
    const unsigned seen = LOAD(pool->generation);
    if (LOAD(pool->stopping)) return NULL;
    if (join_job(pool)) {
      take_tiles(pool, (size_t)(self - pool->workers));
      ADD(pool->attendance, -JOINED);
    }
    await_announcement(pool, seen);
  }
}

static bool start_worker(worker* self) {
  struct {
    pthread_attr_t attributes;
    char room[GLIBC_ROOM];
  } padded;
  pthread_attr_t* attributes = &padded.attributes;
  if (pthread_attr_init(attributes) != 0) return false;
  pthread_attr_setstacksize(attributes, STACK_BYTES);
  const bool started = pthread_create(&self->thread, attributes, serve, self) == 0;
  pthread_attr_destroy(attributes);
  return started;
}

hardtack_pool* hardtack_pool_create(int threads) {
  if (threads < 1) threads = 1;
  if ((size_t)threads > PTRDIFF_MAX / sizeof(worker)) return NULL;
  hardtack_pool* pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(worker));
  if (pool == NULL) return NULL;
  pthread_mutex_init(&pool->mutex, NULL);
  pthread_cond_init(&pool->wake, NULL);
  for (pool->threads = 1; pool->threads < threads; ++pool->threads) {
    worker* next = &pool->workers[pool->threads];
    next->pool = pool;
    if (!start_worker(next)) {
      hardtack_pool_destroy(pool);
      return NULL;
    }
  }
  return pool;
}

void hardtack_pool_run(void* context, const hardtack_job* job) {
  hardtack_pool* pool = context;
  const bool alone = pool == NULL || pool->threads == 1 || job->threads <= 1;
  if (alone || job->tiles <= 1 || job->work < WORTH_SHARING) {
    if (job->tiles > 0) job->kernel(job->args, 0, job->tiles, job->scratch);
    return;
  }
  pool->job = job;
  STORE(pool->next_tile, 0);
  STORE(pool->attendance, OPEN);
  announce(pool);
  take_tiles(pool, 0);
  ADD(pool->attendance, -OPEN);
  for (int spin = 0; spin < SPINS_BEFORE_SLEEP && LOAD(pool->attendance) != 0; ++spin) relax();
  while (LOAD(pool->attendance) != 0) sched_yield();
}

void hardtack_pool_destroy(hardtack_pool* pool) {
  if (pool == NULL) return;
  STORE(pool->stopping, true);
  announce(pool);
  for (int i = 1; i < pool->threads; ++i) pthread_join(pool->workers[i].thread, NULL);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->mutex);
  free(pool);
}

#endif
