#include "environment.h"

#include <stdio.h>
#include <stdlib.h>

#include "catalogue.h"
#include "status.h"

enum { WARNING = 2 };

struct OrtThreadingOptions {
  int threads;
  bool flushes_denormals;
};

static OrtEnv the_env;
static ht_lock env_lock;

void ort_warn(const OrtEnv* env, const char* message) {
  if (env == NULL || env->log_level > WARNING) return;
  if (env->logger != NULL) {
    env->logger(env->logger_argument, WARNING, "onnxruntime", "hardtack", "", message);
  } else {
    fprintf(stderr, "[W:onnxruntime:hardtack] %s\n", message);
  }
}

/* Only the first call sets the environment up: later ones share it. */
OrtStatus* ort_CreateEnvWithCustomLoggerAndGlobalThreadPools(ort_logger logger, void* argument,
                                                             ort_enum level, const char* log_id,
                                                             const OrtThreadingOptions* threading,
                                                             OrtEnv** out) {
  (void)log_id;
  ht_take_lock(&env_lock);
  if (the_env.users == 0) {
    the_env = (OrtEnv){.log_level = level, .logger = logger, .logger_argument = argument};
    if (threading != NULL) {
      the_env.has_global_threads = true;
      the_env.global_threads = ht_open_threads(threading->threads);
      the_env.flushes_denormals = threading->flushes_denormals;
    }
  }
  ++the_env.users;
  ht_leave_lock(&env_lock);
  *out = &the_env;
  return NULL;
}

OrtStatus* ort_CreateEnv(ort_enum level, const char* log_id, OrtEnv** out) {
  return ort_CreateEnvWithCustomLogger(NULL, NULL, level, log_id, out);
}

OrtStatus* ort_CreateEnvWithCustomLogger(ort_logger logger, void* argument, ort_enum level,
                                         const char* log_id, OrtEnv** out) {
  return ort_CreateEnvWithCustomLoggerAndGlobalThreadPools(logger, argument, level, log_id, NULL,
                                                           out);
}

OrtStatus* ort_CreateEnvWithGlobalThreadPools(ort_enum level, const char* log_id,
                                              const OrtThreadingOptions* threading, OrtEnv** out) {
  return ort_CreateEnvWithCustomLoggerAndGlobalThreadPools(NULL, NULL, level, log_id, threading,
                                                           out);
}

OrtStatus* ort_UpdateEnvWithCustomLogLevel(OrtEnv* env, ort_enum level) {
  env->log_level = level;
  return NULL;
}

void ort_ReleaseEnv(OrtEnv* env) {
  if (env == NULL) return;
  ht_take_lock(&env_lock);
  ht_threads* unused = --env->users == 0 ? env->global_threads : NULL;
  ht_leave_lock(&env_lock);
  ht_release_threads(unused);
}

OrtStatus* ort_CreateThreadingOptions(OrtThreadingOptions** out) {
  *out = calloc(1, sizeof **out);
  return *out != NULL ? NULL : ort_out_of_memory();
}

OrtStatus* ort_SetGlobalIntraOpNumThreads(OrtThreadingOptions* threading, int threads) {
  threading->threads = threads;
  return NULL;
}

OrtStatus* ort_SetGlobalDenormalAsZero(OrtThreadingOptions* threading) {
  threading->flushes_denormals = true;
  return NULL;
}

void ort_ReleaseThreadingOptions(OrtThreadingOptions* threading) { free(threading); }

OrtStatus* ort_GetAvailableProviders(char*** names, int* count) {
  static char cpu[] = "CPUExecutionProvider";
  static char* providers[] = {cpu};
  *names = providers;
  *count = 1;
  return NULL;
}

const char* ort_GetBuildInfoString(void) { return ort_build_info; }
