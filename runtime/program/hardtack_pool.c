/* The caller opens a job, works on it, closes it, and waits only for the workers that joined. So a
 * worker that is asleep, or has lost its core, holds nobody up.
 *
 * Each thread starts on its own part of the tiles, the same part in every job, so that it mostly
 * reads what it wrote itself a step earlier. Then it helps with what is left of the others'. */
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

/* Below this many operations, some microseconds' worth, handing a job and its data to other cores
 * takes longer than doing it. */
#if defined HARDTACK_SHARE_EVERY_JOB /* So that small tests reach the threads. */
#define WORTH_SHARING 0.0f
#elif defined(__x86_64__)
#define WORTH_SHARING 400000.0f
#elif defined(__aarch64__)
#define WORTH_SHARING 100000.0f
#else
#define WORTH_SHARING 50000.0f
#endif

/* About a tenth of a millisecond: longer than the gap between two steps of a model. */
enum { SPINS_BEFORE_SLEEP = 4000 };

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

enum { CACHE_LINE = 64 };

typedef struct worker {
  char apart[CACHE_LINE];        /* from what other threads write */
  ptrdiff_t next_tile, end_tile; /* what is left of its part of the job */
  hardtack_pool* pool;
  pthread_t thread;
} worker;

struct hardtack_pool {
  const hardtack_job* job;
  int parts; /* of the job: one for each thread that has scratch */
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

static void deal_tiles(hardtack_pool* pool, const hardtack_job* job) {
  pool->job = job;
  pool->parts = job->threads < pool->threads ? job->threads : pool->threads;
  ptrdiff_t dealt = 0;
  for (int i = 0; i < pool->parts; ++i) {
    pool->workers[i].next_tile = dealt;
    dealt += (job->tiles - dealt + pool->parts - i - 1) / (pool->parts - i);
    pool->workers[i].end_tile = dealt;
  }
}

/* Shares shrink as a part does. Long ones save the work that a kernel does once in each call, such
 * as packing, and short ones even out the end. */
static void take_tiles(hardtack_pool* pool, int thread) {
  const hardtack_job* job = pool->job;
  if (thread >= pool->parts) return;
  unsigned char* scratch = thread == 0 || job->scratch == NULL
                               ? job->scratch
                               : job->scratch + (size_t)thread * job->scratch_bytes;
  for (int turn = 0; turn < pool->parts; ++turn) {
    worker* owner = &pool->workers[(thread + turn) % pool->parts];
    ptrdiff_t begin = LOAD(owner->next_tile);
    while (begin < owner->end_tile) {
      const ptrdiff_t left = owner->end_tile - begin;
      const ptrdiff_t end = owner->end_tile - (turn == 0 ? left / 3 : left / 2);
      if (!REPLACE(owner->next_tile, begin, end)) continue;
      job->kernel(job->args, begin, end, scratch);
      begin = LOAD(owner->next_tile);
    }
  }
}

static void announce(hardtack_pool* pool) {
  ADD(pool->generation, 1);
  if (LOAD(pool->sleepers) == 0) return;
  pthread_mutex_lock(&pool->mutex);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->mutex);
}

/* While others finish a job the next is near, and to sleep would be to start it late. */
static void await_announcement(hardtack_pool* pool, unsigned seen) {
  for (;;) {
    const bool is_busy = LOAD(pool->attendance) != 0;
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP; ++spin) {
      if (LOAD(pool->generation) != seen) return;
      relax();
    }
    if (!is_busy) break;
    sched_yield();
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
      take_tiles(pool, (int)(self - pool->workers));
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
  pthread_attr_setstacksize(attributes, HARDTACK_POOL_STACK_BYTES);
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
  deal_tiles(pool, job);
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
