/* What only the drop-in does. Compiling this checks its table against the real header.
 *
 *   beyond load MODEL   prints the code and message of loading it, or its first output
 *   beyond refusals     prints those of every slot that is refused
 *   beyond in-place     runs wide.onnx with one buffer as its input and its output
 *   beyond inexact      asks for a setting that would change results */
#include <stddef.h>
#include <string.h>

#include "checks.h"
#include "onnxruntime/calls.h"
#include "onnxruntime/slots.h"

#define PLACED(slot, name) _Static_assert(offsetof(OrtApi, name) == slot * sizeof(void*), #name);
#define TYPED(slot, name)                                                                      \
  _Static_assert(__builtin_types_compatible_p(__typeof__(api->name), __typeof__(&ort_##name)), \
                 #name);
#define COUNTED(slot, name) +1
#define ALL_SLOTS(X)       \
  ORT_IMPLEMENTED_SLOTS(X) \
  ORT_IGNORED_SLOTS(X) ORT_STATUSLESS_SLOTS(X) ORT_PROVIDER_SLOTS(X) ORT_REFUSED_SLOTS(X)

ALL_SLOTS(PLACED)
ORT_IMPLEMENTED_SLOTS(TYPED)
_Static_assert((0 ALL_SLOTS(COUNTED)) * sizeof(void*) == sizeof(OrtApi), "a slot is missing");
_Static_assert(0 ALL_SLOTS(COUNTED) ORT_NEWER_IDLE_SLOTS(COUNTED)
                       ORT_NEWER_REFUSED_SLOTS(COUNTED) == ORT_KNOWN_SLOTS,
               "a newer slot is missing");

static OrtEnv* env;

static void print_status(const char* title, OrtStatus* status) {
  printf("%s %d %s\n", title, api->GetErrorCode(status), api->GetErrorMessage(status));
  api->ReleaseStatus(status);
}

static void call_slot(const char* name, size_t slot) {
  OrtStatus* (*call)(void);
  memcpy(&call, (const char*)api + slot * sizeof call, sizeof call);
  print_status(name, call());
}

static void call_refused_slots(void) {
#define CALLED(slot, name) call_slot(#name, slot);
  ORT_REFUSED_SLOTS(CALLED)
  ORT_NEWER_REFUSED_SLOTS(CALLED)
  call_slot("after", ORT_KNOWN_SLOTS + 200);
}

static void run_wide(OrtSession* session, float* x, float* y) {
  OrtValue* input = borrow(x, 8 * 256 * sizeof *x, (int64_t[]){8, 256}, 2, FLOAT);
  OrtValue* output = borrow(y, 8 * 256 * sizeof *y, (int64_t[]){8, 256}, 2, FLOAT);
  MUST(Run(session, NULL, (const char*[]){"x"}, (const OrtValue* const*)&input, 1,
           (const char*[]){"y"}, 1, &output));
  api->ReleaseValue(input);
  api->ReleaseValue(output);
}

static void load_and_run(const char* path, const OrtSessionOptions* options, int in_place) {
  static float x[8 * 256];
  static float y[8 * 256];
  for (int i = 0; i < 8 * 256; ++i) x[i] = 1;
  OrtSession* session;
  OrtStatus* status = api->CreateSession(env, path, options, &session);
  if (status != NULL) {
    print_status("refused", status);
    return;
  }
  float* result = in_place ? x : y;
  run_wide(session, x, result);
  for (int i = 7 * 256; i < 8 * 256; ++i) printf("%g ", result[i]);
  api->ReleaseSession(session);
}

int main(int argc, char** argv) {
  OrtSessionOptions* options;
  if (argc < 2) return 2;
  start();
  MUST(CreateEnv(ORT_LOGGING_LEVEL_WARNING, "beyond", &env));
  MUST(CreateSessionOptions(&options));
  if (strcmp(argv[1], "inexact") == 0) {
    MUST(AddSessionConfigEntry(options, "optimization.enable_gelu_approximation", "1"));
  }
  if (strcmp(argv[1], "refusals") == 0) {
    call_refused_slots();
  } else {
    load_and_run(argc > 2 ? argv[2] : "wide.onnx", options, strcmp(argv[1], "in-place") == 0);
  }
  api->ReleaseSessionOptions(options);
  api->ReleaseEnv(env);
  return 0;
}
