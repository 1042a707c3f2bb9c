#include "timing.h"

#include <stdio.h>
#include <stdlib.h>

#include "hardtack_pool.h"
#include "probe.h"

enum { MIN_SAMPLES = 3, MAX_SAMPLES = 4096 };

/* Shorter runs are timed in batches, or reading the clock would show in the result. */
#define SHORTEST_SAMPLE 20e-6

/* A first run longer than this, as under an emulator, gains little from warming up. If it also
 * takes all the time that was asked for, it is the only sample. */
#define LONGEST_WARM_UP 5.0

static int compare_doubles(const void* a, const void* b) {
  const double first = *(const double*)a, second = *(const double*)b;
  return (first > second) - (first < second);
}

static bool time_batch(ht_session* session, uint64_t runs, double* seconds, ht_failure* failure) {
  const double start = ht_seconds_now();
  for (uint64_t run = 0; run < runs; ++run) {
    if (!ht_run_session(session, failure)) return false;
  }
  *seconds = ht_seconds_now() - start;
  return true;
}

/* Warms up, while it finds how many runs make a sample. */
static bool choose_batch(ht_session* session, double seconds, uint64_t* batch,
                         ht_failure* failure) {
  const double end = ht_seconds_now() + seconds / 10;
  *batch = 1;
  for (;;) {
    double taken;
    if (!time_batch(session, *batch, &taken, failure)) return false;
    if (taken < SHORTEST_SAMPLE || taken < seconds / MAX_SAMPLES) {
      *batch *= 2;
    } else if (ht_seconds_now() >= end) {
      return true;
    }
  }
}

typedef struct summary {
  uint64_t runs;
  double min;
  double median;
} summary;

static bool time_runs(ht_session* session, double seconds, summary* result, ht_failure* failure) {
  double first;
  if (!time_batch(session, 1, &first, failure)) return false;
  if (first > LONGEST_WARM_UP && first > seconds) {
    *result = (summary){1, first, first};
    return true;
  }
  uint64_t batch;
  if (!choose_batch(session, seconds, &batch, failure)) return false;
  double samples[MAX_SAMPLES];
  size_t count = 0;
  for (const double end = ht_seconds_now() + seconds;
       count < MIN_SAMPLES || (count < MAX_SAMPLES && ht_seconds_now() < end); ++count) {
    if (!time_batch(session, batch, &samples[count], failure)) return false;
  }
  qsort(samples, count, sizeof *samples, compare_doubles);
  const double median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  *result = (summary){count * batch, samples[0] / (double)batch, median / (double)batch};
  return true;
}

typedef struct step_time {
  double this_run; /* a sum, since a step in a loop is launched many times */
  double min;
} step_time;

typedef struct profiler {
  void* pool;
  step_time* steps;
} profiler;

static void run_and_time(void* context, const hardtack_job* job) {
  const profiler* p = context;
  const double start = ht_seconds_now();
  hardtack_pool_run(p->pool, job);
  p->steps[job->step].this_run += ht_seconds_now() - start;
}

static bool time_steps(ht_session* session, double seconds, uint64_t min_runs, step_time* steps,
                       ht_failure* failure) {
  const hardtack_parallel_for parallel_for = session->context.parallel_for;
  profiler p = {session->context.pool, steps};
  session->context.parallel_for = run_and_time;
  session->context.pool = &p;
  bool ran = true;
  const double end = ht_seconds_now() + seconds;
  for (uint64_t run = 0; ran && (run < min_runs || ht_seconds_now() < end); ++run) {
    ran = ht_run_session(session, failure);
    for (step_time* step = steps; step < steps + session->model->step_count; ++step) {
      if (run == 0 || step->this_run < step->min) step->min = step->this_run;
      step->this_run = 0;
    }
  }
  session->context.parallel_for = parallel_for;
  session->context.pool = p.pool;
  return ran;
}

bool ht_time_session(ht_session* session, double seconds, bool layers, ht_failure* failure) {
  const size_t step_count = (size_t)session->model->step_count;
  step_time* steps = calloc(step_count + 1, sizeof *steps);
  if (steps == NULL) return ht_fail_for_memory(failure, step_count * sizeof *steps);
  summary whole;
  const bool timed = time_runs(session, seconds, &whole, failure) &&
                     (!layers || time_steps(session, seconds / 2, whole.runs == 1 ? 1 : MIN_SAMPLES,
                                            steps, failure));
  if (timed) {
    printf("{\"runs\": %llu, \"min\": %.6g, \"median\": %.6g", (unsigned long long)whole.runs,
           whole.min, whole.median);
    if (layers) {
      printf(", \"steps\": [");
      for (size_t i = 0; i < step_count; ++i) printf("%s%.6g", i > 0 ? ", " : "", steps[i].min);
      const hardtack_context* context = &session->context;
      const double peak = ht_probe_peak(context->pool, context->threads);
      printf("], \"peak\": %.6g, \"bandwidth\": %.6g", peak,
             ht_probe_bandwidth(context->pool, context->threads));
    }
    printf("}\n");
  }
  free(steps);
  return timed;
}
