/* The table of calls, and the few functions that the library exports. */
#include <stdio.h>

#include "releases.h"
#include "slots.h"
#include "status.h"

#define EXPORTED __attribute__((visibility("default")))

/* A caller cleans up after its own arguments on every platform, so these need declare none. */
static void* give_nothing(void) { return NULL; }

static OrtStatus* refuse_newer_call(void) {
  return ort_not_implemented("a call that came after API version 29");
}

static OrtStatus* refuse_provider(const char* call) {
  return ort_fail(ORT_FAIL, "%s: that execution provider is not in this build", call);
}

#define DEFINE_REFUSAL(slot, name) \
  static OrtStatus* refuse_##name(void) { return ort_not_implemented(#name); }
#define DEFINE_PROVIDER_REFUSAL(slot, name) \
  static OrtStatus* refuse_##name(void) { return refuse_provider(#name); }
ORT_REFUSED_SLOTS(DEFINE_REFUSAL)
ORT_NEWER_REFUSED_SLOTS(DEFINE_REFUSAL)
ORT_PROVIDER_SLOTS(DEFINE_PROVIDER_REFUSAL)

typedef void (*any_call)(void);

/* A program that was built for a later release finds a refusal in every slot that we do not know.
 */
enum { SLOTS = 768 };

#define IMPLEMENTED(slot, name) [slot] = (any_call)ort_##name,
#define IDLE(slot, name) [slot] = (any_call)give_nothing,
#define REFUSED(slot, name) [slot] = (any_call)refuse_##name,
/* clang-format off */
static const any_call table[SLOTS] = {
    ORT_IMPLEMENTED_SLOTS(IMPLEMENTED)
    ORT_IGNORED_SLOTS(IDLE)
    ORT_STATUSLESS_SLOTS(IDLE)
    ORT_PROVIDER_SLOTS(REFUSED)
    ORT_REFUSED_SLOTS(REFUSED)
    ORT_NEWER_IDLE_SLOTS(IDLE)
    ORT_NEWER_REFUSED_SLOTS(REFUSED)
    [ORT_KNOWN_SLOTS ... SLOTS - 1] = (any_call)refuse_newer_call};
/* clang-format on */

/* Each version's table begins with that of the one before, so one serves them all. */
static const void* get_api(uint32_t version) {
  if (version >= 1 && version <= ORT_LAST_MINOR) return table;
  fprintf(stderr, "This libonnxruntime.so has API versions 1 to %d, and not %u.\n", ORT_LAST_MINOR,
          (unsigned)version);
  return NULL;
}

static const char* get_version(void) { return ORT_CLAIMED_VERSION; }

typedef struct OrtApiBase {
  const void* (*GetApi)(uint32_t version);
  const char* (*GetVersionString)(void);
} OrtApiBase;

EXPORTED const OrtApiBase* OrtGetApiBase(void) {
  static const OrtApiBase base = {get_api, get_version};
  return &base;
}

EXPORTED OrtStatus* OrtSessionOptionsAppendExecutionProvider_CPU(void) { return NULL; }

/* A program that was linked against a build with these providers must at least start. */
#define EXPORT_PROVIDER(name)                                                 \
  EXPORTED OrtStatus* OrtSessionOptionsAppendExecutionProvider_##name(void) { \
    return refuse_provider(__func__);                                         \
  }
EXPORT_PROVIDER(CUDA)
EXPORT_PROVIDER(Dnnl)
EXPORT_PROVIDER(MIGraphX)
EXPORT_PROVIDER(ROCM)
EXPORT_PROVIDER(Tensorrt)
