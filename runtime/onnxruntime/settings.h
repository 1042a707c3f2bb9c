/* The options of sessions and of runs. */
#ifndef ORT_SETTINGS_H
#define ORT_SETTINGS_H

#include <stdbool.h>

#include "calls.h"
#include "pairs.h"

struct OrtSessionOptions {
  int threads;
  bool uses_global_threads;
  OrtKeyValuePairs entries;
  OrtKeyValuePairs dimensions; /* from the name of a dynamic axis to its size, in decimal */
};

struct OrtRunOptions {
  int log_verbosity;
  int log_severity;
  char* tag;
  int is_terminated; /* another thread sets it */
  OrtKeyValuePairs entries;
};

/* Warns of each setting that would have changed the real library's results, and does not here. */
void ort_warn_of_settings(const OrtEnv* env, const OrtSessionOptions* options);

#endif
