/* A small thread pool for hardtack models. Compile hardtack_pool.c with your program, and link with
 * -pthread:
 *
 *   context.threads = 4;
 *   context.pool = hardtack_pool_create(context.threads);
 *   context.parallel_for = hardtack_pool_run;
 *
 * Size the workspace for as many threads. A pool serves any model, but one run at a time. */
#ifndef HARDTACK_POOL_H
#define HARDTACK_POOL_H

#include "hardtack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of each thread. Kernels keep their buffers in the workspace, and the usual 8 MB would crowd a
 * 32-bit address space. */
#define HARDTACK_POOL_STACK_BYTES (1 << 20)

typedef struct hardtack_pool hardtack_pool;

/* `threads` includes the thread that calls the model. Gives null if they cannot be started. */
hardtack_pool* hardtack_pool_create(int threads);

/* A hardtack_parallel_for. With a null pool it runs the job on the calling thread. */
void hardtack_pool_run(void* pool, const hardtack_job* job);

/* Accepts null. */
void hardtack_pool_destroy(hardtack_pool* pool);

#ifdef __cplusplus
}
#endif

#endif
