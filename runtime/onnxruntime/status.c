#include "status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct OrtStatus {
  ort_enum code;
  const char* message;
};

static OrtStatus out_of_memory = {ORT_FAIL, "out of memory"};

OrtStatus* ort_out_of_memory(void) { return &out_of_memory; }

OrtStatus* ort_CreateStatus(ort_enum code, const char* message) {
  if (message == NULL) message = "";
  const size_t bytes = strlen(message) + 1;
  OrtStatus* status = malloc(sizeof *status + bytes);
  if (status == NULL) return &out_of_memory;
  *status = (OrtStatus){code, memcpy(status + 1, message, bytes)};
  return status;
}

ort_enum ort_GetErrorCode(const OrtStatus* status) { return status != NULL ? status->code : 0; }

const char* ort_GetErrorMessage(const OrtStatus* status) {
  return status != NULL ? status->message : "";
}

void ort_ReleaseStatus(OrtStatus* status) {
  if (status != &out_of_memory) free(status);
}

OrtStatus* ort_fail(enum ort_error_code code, const char* format, ...) {
  char message[2 * sizeof(ht_text)];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return ort_CreateStatus(code, message);
}

OrtStatus* ort_not_implemented(const char* what) {
  return ort_fail(ORT_NOT_IMPLEMENTED,
                  "%s is not implemented: this libonnxruntime.so holds models that hardtack "
                  "compiled ahead of time",
                  what);
}

OrtStatus* ort_status_of(const ht_failure* failure) {
  const char* hint = failure->hint.chars;
  return ort_fail(failure->status == HT_EXIT_USER ? ORT_INVALID_ARGUMENT : ORT_FAIL, "%s%s%s",
                  failure->message.chars, hint[0] != '\0' ? "; " : "", hint);
}
