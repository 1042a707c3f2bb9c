#include "sessions.h"

#include <stdlib.h>
#include <string.h>

#include "allocators.h"
#include "environment.h"
#include "recognise.h"
#include "run.h"
#include "settings.h"
#include "status.h"

static const OrtSessionOptions default_options;

static void describe_axes(const hardtack_port* port, const OrtSessionOptions* options,
                          OrtTensorTypeAndShapeInfo* out) {
  out->has_shape = true;
  out->rank = port->rank;
  for (int axis = 0; axis < port->rank; ++axis) {
    const char* label = port->axes[axis].label;
    const char* size = label[0] != '\0' ? ort_GetKeyValue(&options->dimensions, label) : NULL;
    out->shape[axis] = size != NULL ? strtoll(size, NULL, 10) : port->axes[axis].extent;
    out->labels[axis] = size != NULL ? NULL : label;
  }
}

static OrtTypeInfo describe_type(const hardtack_port* port, const ort_labelled_output* labelled,
                                 const OrtSessionOptions* options) {
  OrtTypeInfo type = {.kinds = {ORT_TENSOR}, .tensor = {.type = port->type}};
  if (labelled != NULL && labelled->is_maps) {
    type.key_type = labelled->classes[0].text != NULL ? ORT_STRING : HARDTACK_INT64;
    ort_wrap_type(&type, ORT_MAP);
    ort_wrap_type(&type, ORT_SEQUENCE);
    return type;
  }
  if (labelled != NULL) type.tensor.type = ORT_STRING;
  if (port->flags & HARDTACK_SEQUENCE) ort_wrap_type(&type, ORT_SEQUENCE);
  if (port->flags & HARDTACK_OPTIONAL) ort_wrap_type(&type, ORT_OPTIONAL);
  if (type.kinds[0] == ORT_TENSOR) describe_axes(port, options, &type.tensor);
  return type;
}

static const ort_labelled_output* find_labels(const ort_model* model, const char* name) {
  for (size_t i = 0; i < model->labelled_output_count; ++i) {
    if (strcmp(model->labelled_outputs[i].name, name) == 0) return &model->labelled_outputs[i];
  }
  return NULL;
}

static bool describe_ports(const ort_model* model, const hardtack_port* const* ports, int count,
                           const OrtSessionOptions* options, ort_ports* out) {
  out->all = calloc((size_t)count + 1, sizeof *out->all);
  for (int place = 0; out->all != NULL && place < count; ++place) {
    const hardtack_port* port = ports[place];
    if (port->flags & HARDTACK_SHAPES) continue;
    const ort_labelled_output* labelled = find_labels(model, port->name);
    out->all[out->count++] = (ort_port){port->name, place, port->flags, labelled,
                                        describe_type(port, labelled, options)};
  }
  return out->all != NULL;
}

static void apply_declared_axes(const ort_model* model, const ort_ports* outputs) {
  for (size_t i = 0; i < model->declared_axis_count; ++i) {
    const ort_declared_axis* declared = &model->declared_axes[i];
    for (ort_port* port = outputs->all; port < outputs->all + outputs->count; ++port) {
      if (strcmp(port->name, declared->output) != 0) continue;
      port->type.tensor.shape[declared->axis] = declared->size;
      port->type.tensor.labels[declared->axis] = NULL;
    }
  }
}

static OrtStatus* create_session(const OrtEnv* env, const ort_model* found,
                                 const OrtSessionOptions* options, OrtSession** out) {
  const hardtack_model* model = found->describe();
  OrtSession* session = malloc(sizeof *session);
  if (session == NULL) return ort_out_of_memory();
  *session = (OrtSession){.model = model, .inputs.role = "input", .outputs.role = "output"};
  if (!describe_ports(found, model->inputs, model->input_count, options, &session->inputs) ||
      !describe_ports(found, model->outputs, model->output_count, options, &session->outputs)) {
    ort_ReleaseSession(session);
    return ort_out_of_memory();
  }
  apply_declared_axes(found, &session->outputs);
  const bool shares = options->uses_global_threads && env != NULL && env->has_global_threads;
  session->threads =
      shares ? ht_share_threads(env->global_threads) : ht_open_threads(options->threads);
  ort_warn_of_settings(env, options);
  *out = session;
  return NULL;
}

OrtStatus* ort_CreateSession(const OrtEnv* env, const char* path, const OrtSessionOptions* options,
                             OrtSession** out) {
  *out = NULL;
  const ort_model* model = NULL;
  ORT_TRY(ort_recognise_file(path, &model));
  return create_session(env, model, options != NULL ? options : &default_options, out);
}

OrtStatus* ort_CreateSessionFromArray(const OrtEnv* env, const void* data, size_t bytes,
                                      const OrtSessionOptions* options, OrtSession** out) {
  *out = NULL;
  if (options == NULL) options = &default_options;
  const char* folder =
      ort_GetKeyValue(&options->entries, "session.model_external_initializers_file_folder_path");
  const ort_model* model = NULL;
  ORT_TRY(ort_recognise_bytes(data, bytes, folder, &model));
  return create_session(env, model, options, out);
}

/* All sessions of a model share its weights anyway. */
OrtStatus* ort_CreateSessionWithPrepackedWeightsContainer(const OrtEnv* env, const char* path,
                                                          const OrtSessionOptions* options,
                                                          OrtPrepackedWeightsContainer* weights,
                                                          OrtSession** out) {
  (void)weights;
  return ort_CreateSession(env, path, options, out);
}

OrtStatus* ort_CreateSessionFromArrayWithPrepackedWeightsContainer(
    const OrtEnv* env, const void* data, size_t bytes, const OrtSessionOptions* options,
    OrtPrepackedWeightsContainer* weights, OrtSession** out) {
  (void)weights;
  return ort_CreateSessionFromArray(env, data, bytes, options, out);
}

void ort_ReleaseSession(OrtSession* session) {
  if (session == NULL) return;
  ort_free_lanes(session->idle_lanes);
  ht_release_threads(session->threads);
  free(session->inputs.all);
  free(session->outputs.all);
  free(session);
}

OrtStatus* ort_find_port(const ort_ports* ports, const char* name, size_t* index) {
  if (name == NULL) return ort_fail(ORT_INVALID_ARGUMENT, "an %s's name is null", ports->role);
  for (*index = 0; *index < ports->count; ++*index) {
    if (strcmp(ports->all[*index].name, name) == 0) return NULL;
  }
  ht_text names = {""};
  for (size_t i = 0; i < ports->count; ++i) ht_append(&names, " '%s'", ports->all[i].name);
  return ort_fail(ORT_INVALID_ARGUMENT, "the model has no %s '%s'; it has%s", ports->role, name,
                  ports->count > 0 ? names.chars : " none");
}

static OrtStatus* check_index(const ort_ports* ports, size_t index) {
  if (index < ports->count) return NULL;
  return ort_fail(ORT_FAIL, "there is no %s %zu among %zu", ports->role, index, ports->count);
}

OrtStatus* ort_SessionGetInputCount(const OrtSession* session, size_t* out) {
  *out = session->inputs.count;
  return NULL;
}

OrtStatus* ort_SessionGetOutputCount(const OrtSession* session, size_t* out) {
  *out = session->outputs.count;
  return NULL;
}

/* Initializers are compiled in, so none can be overridden. */
OrtStatus* ort_SessionGetOverridableInitializerCount(const OrtSession* session, size_t* out) {
  (void)session;
  *out = 0;
  return NULL;
}

OrtStatus* ort_SessionGetInputName(const OrtSession* session, size_t index, OrtAllocator* allocator,
                                   char** out) {
  ORT_TRY(check_index(&session->inputs, index));
  return ort_copy_text(allocator, session->inputs.all[index].name, out);
}

OrtStatus* ort_SessionGetOutputName(const OrtSession* session, size_t index,
                                    OrtAllocator* allocator, char** out) {
  ORT_TRY(check_index(&session->outputs, index));
  return ort_copy_text(allocator, session->outputs.all[index].name, out);
}

OrtStatus* ort_SessionGetInputTypeInfo(const OrtSession* session, size_t index, OrtTypeInfo** out) {
  ORT_TRY(check_index(&session->inputs, index));
  return ort_copy_type(&session->inputs.all[index].type, out);
}

OrtStatus* ort_SessionGetOutputTypeInfo(const OrtSession* session, size_t index,
                                        OrtTypeInfo** out) {
  ORT_TRY(check_index(&session->outputs, index));
  return ort_copy_type(&session->outputs.all[index].type, out);
}

static OrtStatus* describe_memory(const ort_ports* ports, const OrtMemoryInfo** out, size_t count) {
  if (count != ports->count) {
    return ort_fail(ORT_INVALID_ARGUMENT, "the model has %zu %ss, not %zu", ports->count,
                    ports->role, count);
  }
  for (size_t i = 0; i < count; ++i) out[i] = &ort_default_memory;
  return NULL;
}

OrtStatus* ort_SessionGetMemoryInfoForInputs(const OrtSession* session, const OrtMemoryInfo** out,
                                             size_t count) {
  return describe_memory(&session->inputs, out, count);
}

OrtStatus* ort_SessionGetMemoryInfoForOutputs(const OrtSession* session, const OrtMemoryInfo** out,
                                              size_t count) {
  return describe_memory(&session->outputs, out, count);
}
