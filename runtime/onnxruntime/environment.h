/* The one environment of a process: its logger, and the threads that sessions may share. */
#ifndef ORT_ENVIRONMENT_H
#define ORT_ENVIRONMENT_H

#include "calls.h"
#include "threading.h"

struct OrtEnv {
  int users;
  ort_enum log_level;
  ort_logger logger; /* null for standard error */
  void* logger_argument;
  bool has_global_threads;
  ht_threads* global_threads;
  bool flushes_denormals; /* as the program asked: it is only warned */
};

void ort_warn(const OrtEnv* env, const char* message);

#endif
