/* One run of a session. Any number of threads may run the same session at once. */
#ifndef ORT_RUN_H
#define ORT_RUN_H

#include "sessions.h"

typedef struct ort_request {
  const OrtRunOptions* options; /* or null */
  size_t input_count;
  const char* const* input_names;
  const OrtValue* const* inputs;
  size_t output_count;
  const char* const* output_names;
  /* A null one is set to a new value, and a tensor is filled in place. */
  OrtValue** outputs;
  /* For each output: whether a value that does not fit is replaced, and not refused. Or null. */
  const bool* may_replace;
} ort_request;

/* If it fails, no entry of `outputs` is set. */
OrtStatus* ort_run_request(OrtSession* session, const ort_request* request);

void ort_free_lanes(ort_lane* first);

#endif
