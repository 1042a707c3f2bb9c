/* What the C programs here share. */
#ifndef CHECKS_H
#define CHECKS_H

#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef API_VERSION
#define API_VERSION ORT_API_VERSION
#endif

static const OrtApi* api;

#define MUST(call) must(#call, api->call)

static inline void must(const char* call, OrtStatus* status) {
  if (status == NULL) return;
  fprintf(stderr, "%s: %s\n", call, api->GetErrorMessage(status));
  exit(1);
}

static inline void start(void) {
  api = OrtGetApiBase()->GetApi(API_VERSION);
  if (api == NULL) exit(1);
}

/* Releases the status. */
static inline int code_of(OrtStatus* status) {
  const int code = status != NULL ? (int)api->GetErrorCode(status) : 0;
  api->ReleaseStatus(status);
  return code;
}

/* A tensor in the caller's memory. */
static inline OrtValue* borrow(void* data, size_t bytes, const int64_t* shape, size_t rank,
                               ONNXTensorElementDataType type) {
  OrtMemoryInfo* memory;
  OrtValue* value;
  MUST(CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
  MUST(CreateTensorWithDataAsOrtValue(memory, data, bytes, shape, rank, type, &value));
  api->ReleaseMemoryInfo(memory);
  return value;
}

#define FLOAT ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
#define INT64 ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64

#endif
