#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "environment.h"
#include "status.h"

/* Each gives up some accuracy for speed, when it is anything but "0". */
static const char* const inexact_settings[] = {
    "session.set_denormal_as_zero",
    "session.enable_quant_qdq_cleanup",
    "session.qdq_matmulnbits_accuracy_level",
    "optimization.enable_gelu_approximation",
    "optimization.enable_cast_chain_elimination",
    "mlas.enable_gemm_fastmath_arm64_bfloat16",
    "mlas.use_lut_gemm",
};

static void warn_of(const OrtEnv* env, const char* setting) {
  ht_text message = {""};
  ht_append(&message, "%s has no effect: the model's arithmetic was fixed when it was compiled",
            setting);
  ort_warn(env, message.chars);
}

void ort_warn_of_settings(const OrtEnv* env, const OrtSessionOptions* options) {
  for (size_t i = 0; i < sizeof inexact_settings / sizeof *inexact_settings; ++i) {
    const char* value = ort_GetKeyValue(&options->entries, inexact_settings[i]);
    if (value != NULL && strcmp(value, "0") != 0) warn_of(env, inexact_settings[i]);
  }
  if (options->uses_global_threads && env != NULL && env->flushes_denormals) {
    warn_of(env, "SetGlobalDenormalAsZero");
  }
}

OrtStatus* ort_CreateSessionOptions(OrtSessionOptions** out) {
  *out = calloc(1, sizeof **out);
  return *out != NULL ? NULL : ort_out_of_memory();
}

OrtStatus* ort_CloneSessionOptions(const OrtSessionOptions* options, OrtSessionOptions** out) {
  OrtSessionOptions* clone = NULL;
  ORT_TRY(ort_CreateSessionOptions(&clone));
  clone->threads = options->threads;
  clone->uses_global_threads = options->uses_global_threads;
  OrtStatus* status = ort_set_pairs(&clone->entries, &options->entries);
  if (status == NULL) status = ort_set_pairs(&clone->dimensions, &options->dimensions);
  if (status == NULL) {
    *out = clone;
  } else {
    ort_ReleaseSessionOptions(clone);
  }
  return status;
}

void ort_ReleaseSessionOptions(OrtSessionOptions* options) {
  if (options == NULL) return;
  ort_clear_pairs(&options->entries);
  ort_clear_pairs(&options->dimensions);
  free(options);
}

OrtStatus* ort_SetIntraOpNumThreads(OrtSessionOptions* options, int threads) {
  options->threads = threads;
  return NULL;
}

OrtStatus* ort_DisablePerSessionThreads(OrtSessionOptions* options) {
  options->uses_global_threads = true;
  return NULL;
}

OrtStatus* ort_AddFreeDimensionOverrideByName(OrtSessionOptions* options, const char* name,
                                              int64_t size) {
  char digits[24];
  snprintf(digits, sizeof digits, "%lld", (long long)size);
  return ort_set_pair(&options->dimensions, name, digits);
}

OrtStatus* ort_AddSessionConfigEntry(OrtSessionOptions* options, const char* key,
                                     const char* value) {
  return ort_set_pair(&options->entries, key, value);
}

OrtStatus* ort_HasSessionConfigEntry(const OrtSessionOptions* options, const char* key, int* out) {
  *out = ort_GetKeyValue(&options->entries, key) != NULL;
  return NULL;
}

/* With no buffer it gives only the size. */
OrtStatus* ort_GetSessionConfigEntry(const OrtSessionOptions* options, const char* key,
                                     char* buffer, size_t* bytes) {
  const char* value = ort_GetKeyValue(&options->entries, key);
  if (value == NULL) return ort_fail(ORT_INVALID_ARGUMENT, "the options have no entry '%s'", key);
  const size_t needed = strlen(value) + 1;
  const bool fits = buffer == NULL || *bytes >= needed;
  *bytes = needed;
  if (!fits) return ort_fail(ORT_INVALID_ARGUMENT, "the entry '%s' needs %zu bytes", key, needed);
  if (buffer != NULL) memcpy(buffer, value, needed);
  return NULL;
}

OrtStatus* ort_SessionOptionsAppendExecutionProvider(OrtSessionOptions* options, const char* name,
                                                     const char* const* keys,
                                                     const char* const* values, size_t count) {
  (void)options, (void)keys, (void)values, (void)count;
  if (strcmp(name, "CPU") == 0 || strcmp(name, "CPUExecutionProvider") == 0) return NULL;
  return ort_fail(ORT_INVALID_ARGUMENT, "the execution provider %s is not in this build", name);
}

OrtStatus* ort_CreateRunOptions(OrtRunOptions** out) {
  *out = malloc(sizeof **out);
  if (*out == NULL) return ort_out_of_memory();
  **out = (OrtRunOptions){.log_severity = -1}; /* which means the session's */
  return NULL;
}

void ort_ReleaseRunOptions(OrtRunOptions* options) {
  if (options == NULL) return;
  ort_clear_pairs(&options->entries);
  free(options->tag);
  free(options);
}

OrtStatus* ort_RunOptionsSetRunLogVerbosityLevel(OrtRunOptions* options, int level) {
  options->log_verbosity = level;
  return NULL;
}

OrtStatus* ort_RunOptionsGetRunLogVerbosityLevel(const OrtRunOptions* options, int* out) {
  *out = options->log_verbosity;
  return NULL;
}

OrtStatus* ort_RunOptionsSetRunLogSeverityLevel(OrtRunOptions* options, int level) {
  options->log_severity = level;
  return NULL;
}

OrtStatus* ort_RunOptionsGetRunLogSeverityLevel(const OrtRunOptions* options, int* out) {
  *out = options->log_severity;
  return NULL;
}

OrtStatus* ort_RunOptionsSetRunTag(OrtRunOptions* options, const char* tag) {
  char* own = strdup(tag != NULL ? tag : "");
  if (own == NULL) return ort_out_of_memory();
  free(options->tag);
  options->tag = own;
  return NULL;
}

OrtStatus* ort_RunOptionsGetRunTag(const OrtRunOptions* options, const char** out) {
  *out = options->tag != NULL ? options->tag : "";
  return NULL;
}

OrtStatus* ort_RunOptionsSetTerminate(OrtRunOptions* options) {
  __atomic_store_n(&options->is_terminated, 1, __ATOMIC_RELAXED);
  return NULL;
}

OrtStatus* ort_RunOptionsUnsetTerminate(OrtRunOptions* options) {
  __atomic_store_n(&options->is_terminated, 0, __ATOMIC_RELAXED);
  return NULL;
}

OrtStatus* ort_AddRunConfigEntry(OrtRunOptions* options, const char* key, const char* value) {
  return ort_set_pair(&options->entries, key, value);
}

const char* ort_GetRunConfigEntry(const OrtRunOptions* options, const char* key) {
  return ort_GetKeyValue(&options->entries, key);
}
