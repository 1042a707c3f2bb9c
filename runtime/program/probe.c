#undef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE

#include "probe.h"

#include <string.h>
#include <time.h>

#include "pages.h"
#ifdef __x86_64__
#include "x86.h"
#endif

enum { TILES = 64, STEPS_PER_TILE = 1000, CACHE_LINE = 64, STREAMS = 8 };

#define PROBE_SECONDS 0.05

/* Several times the last cache, yet not too much for a small board. */
#ifdef __x86_64__
#define PROBE_BYTES ((size_t)256 << 20)
#else
#define PROBE_BYTES ((size_t)64 << 20)
#endif

double ht_seconds_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* At best, how many times a second the job's tiles can be done. */
static double best_rate(hardtack_pool* pool, int threads, hardtack_kernel kernel,
                        const void* args) {
  const hardtack_job job = {
      .kernel = kernel, .args = args, .tiles = TILES, .threads = threads, .work = 1e9f};
  double best = 0, start = ht_seconds_now();
  for (const double end = start + PROBE_SECONDS; start < end;) {
    hardtack_pool_run(pool, &job);
    const double stop = ht_seconds_now();
    if (stop > start && 1 / (stop - start) > best) best = 1 / (stop - start);
    start = stop;
  }
  return best;
}

/* The loops are in assembly, so that no compiler or flag changes what is measured. A step has
 * enough independent sums to hide the latency of every unit. They are zeros, which are never slow.
 */
#if defined(__x86_64__)

enum { SUMS = 12 };

#define MULTIPLY_ADDS(width, steps)                                                           \
  __asm__ volatile(                                                                           \
      "vzeroall\n.p2align 6\n1:\n.irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n"                        \
      "vfmadd231ps %%" width "12, %%" width "13, %%" width                                    \
      "\\sum\n.endr\n"                                                                        \
      "dec %0\njnz 1b\nvzeroupper"                                                            \
      : "+r"(steps)                                                                           \
      :                                                                                       \
      : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
        "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

static int widest_lanes(void) { return ht_x86_has_avx512() ? 16 : ht_x86_has_avx2() ? 8 : 0; }

static void multiply_add(int lanes, ptrdiff_t steps) {
  if (lanes == 16) {
    MULTIPLY_ADDS("zmm", steps);
  } else {
    MULTIPLY_ADDS("ymm", steps);
  }
}

#elif defined(__aarch64__)

enum { SUMS = 16 };

#define FOR_EACH_SUM(instruction) \
  ".irp sum,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" instruction "\n.endr\n"

static int widest_lanes(void) { return 4; }

static void multiply_add(int lanes, ptrdiff_t steps) {
  (void)lanes;
  __asm__ volatile("movi v0.4s, 0\n" FOR_EACH_SUM("movi v\\sum\\().4s, 0") "1:\n"  //
                   FOR_EACH_SUM("fmla v\\sum\\().4s, v0.4s, v0.4s") "subs %0, %0, 1\nb.ne 1b"
                   : "+r"(steps)
                   :
                   : "cc", "v0", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24",
                     "v25", "v26", "v27", "v28", "v29", "v30", "v31");
}

#endif

#if defined(__x86_64__) || defined(__aarch64__)

static void multiply_add_tiles(const void* lanes, ptrdiff_t begin, ptrdiff_t end, void* scratch) {
  (void)scratch;
  multiply_add(*(const int*)lanes, (end - begin) * STEPS_PER_TILE);
}

double ht_probe_peak(hardtack_pool* pool, int threads) {
  const int lanes = widest_lanes();
  if (lanes == 0) return 0;
  const double operations = 2.0 * lanes * SUMS * STEPS_PER_TILE * TILES;
  return operations * best_rate(pool, threads, multiply_add_tiles, &lanes);
}

#else

double ht_probe_peak(hardtack_pool* pool, int threads) {
  (void)pool;
  (void)threads;
  return 0;
}

#endif

/* Several streams keep more lines on their way than one does. The gaps between them keep them from
 * meeting in the same sets of the caches. */
enum { TILE_BYTES = PROBE_BYTES / STREAMS / TILES, GAP = 73 * CACHE_LINE };
enum { STREAM_PITCH = TILES * TILE_BYTES + GAP, ALL_BYTES = STREAMS * STREAM_PITCH };

/* One byte brings in its line. */
static void read_tiles(const void* memory, ptrdiff_t begin, ptrdiff_t end, void* scratch) {
  (void)scratch;
  const volatile char* bytes = memory;
  for (ptrdiff_t at = begin * TILE_BYTES; at < end * TILE_BYTES; at += CACHE_LINE) {
    for (ptrdiff_t i = 0; i < STREAMS; ++i) (void)bytes[i * STREAM_PITCH + at];
  }
}

double ht_probe_bandwidth(hardtack_pool* pool, int threads) {
  void* memory = ht_allocate_pages(ALL_BYTES);
  if (memory == NULL) return 0;
  memset(memory, 1, ALL_BYTES); /* Pages that were never written are all one page. */
  const double rate = best_rate(pool, threads, read_tiles, memory);
  ht_free_pages(memory, ALL_BYTES);
  return (double)PROBE_BYTES * rate;
}
