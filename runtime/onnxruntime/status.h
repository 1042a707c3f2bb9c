/* How calls fail. A null status means success. */
#ifndef ORT_STATUS_H
#define ORT_STATUS_H

#include "calls.h"
#include "failure.h"

enum ort_error_code {
  ORT_FAIL = 1,
  ORT_INVALID_ARGUMENT = 2,
  ORT_NO_SUCHFILE = 3,
  ORT_NO_MODEL = 4,
  ORT_RUNTIME_EXCEPTION = 6,
  ORT_INVALID_PROTOBUF = 7,
  ORT_NOT_IMPLEMENTED = 9
};

/* Returns from the function if the call fails. */
#define ORT_TRY(call)                        \
  do {                                       \
    OrtStatus* const ort_tried = (call);     \
    if (ort_tried != NULL) return ort_tried; \
  } while (0)

/* None of these gives null, even when memory has run out. */
HT_PRINTF(2) OrtStatus* ort_fail(enum ort_error_code code, const char* format, ...);
OrtStatus* ort_out_of_memory(void);
OrtStatus* ort_not_implemented(const char* what);
OrtStatus* ort_status_of(const ht_failure* failure);

#endif
