/* I/O binding: the arguments of a run, kept from one run to the next. */
#include <stdlib.h>
#include <string.h>

#include "pairs.h"
#include "run.h"
#include "status.h"
#include "values.h"

/* In the order in which they were first bound, with room for all the ports. */
typedef struct bound_values {
  const ort_ports* ports;
  size_t count;
  const char** names;
  OrtValue** values;
  bool* is_ours; /* whether runs make the value, so that its shape may change */
} bound_values;

struct OrtIoBinding {
  bound_values inputs;
  bound_values outputs;
};

static bool make_room(const ort_ports* ports, bound_values* out) {
  out->ports = ports;
  out->names = calloc(ports->count + 1, sizeof *out->names);
  out->values = calloc(ports->count + 1, sizeof *out->values);
  out->is_ours = calloc(ports->count + 1, sizeof *out->is_ours);
  return out->names != NULL && out->values != NULL && out->is_ours != NULL;
}

static void clear(bound_values* bound) {
  while (bound->count > 0) {
    ort_ReleaseValue(bound->values[--bound->count]);
    bound->values[bound->count] = NULL;
  }
}

static void free_room(bound_values* bound) {
  clear(bound);
  free(bound->names);
  free(bound->values);
  free(bound->is_ours);
}

static OrtStatus* bind_value(bound_values* bound, const char* name, const OrtValue* value) {
  size_t port = 0;
  ORT_TRY(ort_find_port(bound->ports, name, &port));
  const size_t place = ort_find_text(bound->names, bound->count, name);
  if (place == bound->count) ++bound->count;
  OrtValue* earlier = bound->values[place];
  bound->names[place] = bound->ports->all[port].name;
  bound->values[place] = ort_share_value(value);
  bound->is_ours[place] = value == NULL;
  ort_ReleaseValue(earlier);
  return NULL;
}

OrtStatus* ort_CreateIoBinding(OrtSession* session, OrtIoBinding** out) {
  OrtIoBinding* binding = calloc(1, sizeof *binding);
  if (binding == NULL || !make_room(&session->inputs, &binding->inputs) ||
      !make_room(&session->outputs, &binding->outputs)) {
    ort_ReleaseIoBinding(binding);
    return ort_out_of_memory();
  }
  *out = binding;
  return NULL;
}

void ort_ReleaseIoBinding(OrtIoBinding* binding) {
  if (binding == NULL) return;
  free_room(&binding->inputs);
  free_room(&binding->outputs);
  free(binding);
}

OrtStatus* ort_BindInput(OrtIoBinding* binding, const char* name, const OrtValue* value) {
  return bind_value(&binding->inputs, name, value);
}

OrtStatus* ort_BindOutput(OrtIoBinding* binding, const char* name, const OrtValue* value) {
  return bind_value(&binding->outputs, name, value);
}

OrtStatus* ort_BindOutputToDevice(OrtIoBinding* binding, const char* name,
                                  const OrtMemoryInfo* memory) {
  (void)memory;
  return bind_value(&binding->outputs, name, NULL);
}

void ort_ClearBoundInputs(OrtIoBinding* binding) { clear(&binding->inputs); }

void ort_ClearBoundOutputs(OrtIoBinding* binding) { clear(&binding->outputs); }

OrtStatus* ort_RunWithBinding(OrtSession* session, const OrtRunOptions* options,
                              const OrtIoBinding* binding) {
  const bound_values* inputs = &binding->inputs;
  const bound_values* outputs = &binding->outputs;
  const ort_request request = {.options = options,
                               .input_count = inputs->count,
                               .input_names = inputs->names,
                               .inputs = (const OrtValue* const*)inputs->values,
                               .output_count = outputs->count,
                               .output_names = outputs->names,
                               .outputs = outputs->values,
                               .may_replace = outputs->is_ours};
  return ort_run_request(session, &request);
}

/* The names lie end to end, with no nulls. */
OrtStatus* ort_GetBoundOutputNames(const OrtIoBinding* binding, OrtAllocator* allocator,
                                   char** names, size_t** lengths, size_t* count) {
  const bound_values* outputs = &binding->outputs;
  *names = NULL;
  *lengths = NULL;
  *count = 0;
  if (outputs->count == 0) return NULL;
  size_t bytes = 1;
  for (size_t i = 0; i < outputs->count; ++i) bytes += strlen(outputs->names[i]);
  char* next = allocator->Alloc(allocator, bytes);
  if (next == NULL) return ort_out_of_memory();
  *lengths = allocator->Alloc(allocator, outputs->count * sizeof **lengths);
  if (*lengths == NULL) {
    allocator->Free(allocator, next);
    return ort_out_of_memory();
  }
  *names = next;
  *count = outputs->count;
  for (size_t i = 0; i < outputs->count; ++i) {
    (*lengths)[i] = strlen(outputs->names[i]);
    memcpy(next, outputs->names[i], (*lengths)[i]);
    next += (*lengths)[i];
  }
  return NULL;
}

OrtStatus* ort_GetBoundOutputValues(const OrtIoBinding* binding, OrtAllocator* allocator,
                                    OrtValue*** values, size_t* count) {
  const bound_values* outputs = &binding->outputs;
  *values = NULL;
  *count = 0;
  if (outputs->count == 0) return NULL;
  for (size_t i = 0; i < outputs->count; ++i) {
    if (outputs->values[i] != NULL) continue;
    return ort_fail(ORT_FAIL, "output '%s' has no value before a run", outputs->names[i]);
  }
  *values = allocator->Alloc(allocator, outputs->count * sizeof **values);
  if (*values == NULL) return ort_out_of_memory();
  *count = outputs->count;
  for (size_t i = 0; i < outputs->count; ++i) (*values)[i] = ort_share_value(outputs->values[i]);
  return NULL;
}
