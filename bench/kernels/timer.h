/* Times the layers that kernel_bench lists. They run in turn, each with weights of its own, so that
 * caches are as cold as in a model. A layer's time is the least of all rounds. */
#define _POSIX_C_SOURCE 200112L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kernels/epilogue.h"

#define BUFFER_BYTES (16 << 20)

typedef struct {
  const float *input, *weights, *bias;
  float* output;
  ht_index columns;
} operands;

typedef struct {
  const char* name;
  void (*kernel)(operands, void* scratch);
  double flops;
  size_t weight_bytes;
  int repeats;
} layer;

HT_TARGET_BEGIN
/* A bias and a clip, which also keeps values ordinary from round to round. */
HT_INLINE void finish(const void* args, ht_index row, ht_index column, ht_index count, ht_vec v) {
  const operands* o = args;
  v = ht_vat_most(ht_vat_least(v + ht_vload_n(o->bias + column, count), ht_vsplat(0)),
                  ht_vsplat(1));
  ht_vstore_n(o->output + row * o->columns + column, v, count);
}
HT_TARGET_END

static float* random_floats(size_t bytes) {
  static uint32_t state;
  static void* memory;
  if (posix_memalign(&memory, 64, bytes) != 0) abort();
  float* floats = memory;
  for (size_t i = 0; i < bytes / sizeof(float); ++i) {
    state = state * 1664525u + 1013904223u;
    floats[i] = (float)(int32_t)state * 0x1p-34f;
  }
  return floats;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Layers are given as many sets of weights as they have repeats. */
static void time_layers(const layer* layers, int count, double duration) {
  float *input = random_floats(BUFFER_BYTES), *output = random_floats(BUFFER_BYTES);
  float *bias = random_floats(1 << 16), *scratch = random_floats(BUFFER_BYTES);
  float* weights[count];
  double best[count], total = 0;
  for (int i = 0; i < count; ++i) {
    weights[i] = random_floats(layers[i].weight_bytes * (size_t)layers[i].repeats);
    best[i] = duration;
  }
  for (const double stop = seconds() + duration; seconds() < stop;) {
    for (int i = 0; i < count; ++i) {
      for (int repeat = 0; repeat < layers[i].repeats; ++repeat) {
        const size_t offset = layers[i].weight_bytes / sizeof(float) * (size_t)repeat;
        const operands o = {input, weights[i] + offset, bias, output, 0};
        const double start = seconds();
        layers[i].kernel(o, scratch);
        const double time = seconds() - start;
        if (time < best[i]) best[i] = time;
        output = input;
        input = o.output;
      }
    }
  }
  for (int i = 0; i < count; ++i) {
    printf("%-44s %2d x %7.1f us %6.1f GFLOP/s\n", layers[i].name, layers[i].repeats, best[i] * 1e6,
           layers[i].flops / best[i] * 1e-9);
    total += best[i] * layers[i].repeats;
  }
  printf("total %.3f ms\n", total * 1e3);
}
