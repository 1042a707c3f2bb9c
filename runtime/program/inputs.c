#include "inputs.h"

#include <stdlib.h>
#include <string.h>

#include "describe.h"
#include "files.h"
#include "npz.h"

typedef struct loader {
  const hardtack_model* model;
  hardtack_tensor* inputs;
  ht_named_array* unnamed; /* arrays that wait for an input, each under its file's name */
  int unnamed_count;
  ht_failure* failure;
} loader;

static bool hint_at_inputs(const loader* l, const char* advice) {
  ht_append(&l->failure->hint, "the model takes ");
  ht_append_inputs(&l->failure->hint, l->model);
  ht_append(&l->failure->hint, "%s", advice);
  return false;
}

static bool allows_shape(const hardtack_model* model, const hardtack_port* port,
                         const hardtack_tensor* tensor) {
  if (tensor->rank != port->rank) return false;
  for (int i = 0; i < port->rank; ++i) {
    const hardtack_axis* axis = &port->axes[i];
    const bool fixed = axis->extent != HARDTACK_DYNAMIC;
    const int64_t min = fixed ? axis->extent : model->dims[axis->dim].min;
    const int64_t max = fixed ? axis->extent : model->dims[axis->dim].max;
    if (tensor->shape[i] < min || tensor->shape[i] > max) return false;
  }
  return true;
}

static bool refuse_shape(const loader* l, const hardtack_port* port, const hardtack_tensor* given) {
  const char* cure = "resize the array, or build the model for these sizes with --shape or --dim";
  if (given->rank != port->rank) cure = "reshape the array";
  if (given->rank + 1 == port->rank) cure = "if the batch axis is missing, add it: x[None]";
  ht_fail(l->failure, cure, "input '%s' has shape ", port->name);
  ht_append_shape(&l->failure->message, given);
  ht_append(&l->failure->message, ", but the model takes ");
  ht_append_port_type(&l->failure->message, l->model, port);
  return false;
}

/* Takes the array's memory if it needs no conversion. */
static bool bind(const loader* l, int index, ht_array* array) {
  const hardtack_port* port = l->model->inputs[index];
  if (l->inputs[index].data != NULL) {
    return ht_fail(l->failure, "give it once", "input '%s' is given twice", port->name);
  }
  if (!allows_shape(l->model, port, &array->tensor)) return refuse_shape(l, port, &array->tensor);
  ht_array bound = *array;
  if (array->type == port->type) {
    array->tensor.data = NULL;
  } else if (!ht_convert_array(array, port->type, &bound, l->failure)) {
    return ht_fail_within(l->failure, "input '%s'", port->name);
  }
  l->inputs[index] = bound.tensor;
  return true;
}

static bool bind_by_name(const loader* l, ht_named_array* entry) {
  for (int i = 0; i < l->model->input_count; ++i) {
    if (strcmp(entry->name, l->model->inputs[i]->name) == 0) return bind(l, i, &entry->array);
  }
  ht_fail(l->failure, "", "the model has no input '%s'", entry->name);
  return hint_at_inputs(l,
                        "; save each array under its input's name: numpy.savez(file, name=array)");
}

static bool load_npz(const loader* l, const ht_file* file) {
  ht_npz npz;
  bool loaded = ht_read_npz(file->bytes, file->count, &npz, l->failure);
  for (size_t i = 0; loaded && i < npz.count; ++i) loaded = bind_by_name(l, &npz.entries[i]);
  ht_free_npz(&npz);
  return loaded;
}

/* `index` is the input that the user named for the file, or -1. */
static bool load_file(loader* l, const ht_file* file, char* path, int index) {
  if (ht_is_npz(file->bytes, file->count)) {
    if (index < 0) return load_npz(l, file);
    return ht_fail(l->failure, "drop the name before the file",
                   "an .npz file names its own arrays");
  }
  if (!ht_is_npy(file->bytes, file->count)) {
    return ht_fail(l->failure,
                   "save it with numpy.save, or use `hardtack run`, which reads other formats",
                   file->count == 0 ? "it is empty" : "it is neither a .npy nor an .npz file");
  }
  ht_array array;
  if (!ht_read_npy(file->bytes, file->count, &array, l->failure)) return false;
  if (index < 0) {
    l->unnamed[l->unnamed_count++] = (ht_named_array){path, array};
    return true;
  }
  const bool bound = bind(l, index, &array);
  ht_free_array(&array);
  return bound;
}

static bool load_argument(loader* l, char* argument) {
  /* Names and paths may both hold '=', so the longest name that fits wins. */
  char* path = argument;
  int index = -1;
  for (int i = 0; i < l->model->input_count; ++i) {
    const char* name = l->model->inputs[i]->name;
    const size_t length = strlen(name);
    if (strncmp(argument, name, length) == 0 && argument[length] == '=' &&
        argument + length >= path) {
      path = argument + length + 1;
      index = i;
    }
  }
  const char* equals = strchr(argument, '=');
  if (index < 0 && equals != NULL && !ht_file_exists(argument)) {
    ht_fail(l->failure, "", "the model has no input '%.*s'", (int)(equals - argument), argument);
    return hint_at_inputs(l, "");
  }
  ht_file file;
  if (!ht_open_file(path, &file, l->failure)) return false;
  const bool loaded = load_file(l, &file, path, index);
  ht_close_file(&file);
  return loaded || ht_fail_within(l->failure, "%s", path);
}

static bool bind_the_rest(const loader* l) {
  int used = 0;
  ht_text missing = {""};
  for (int i = 0; i < l->model->input_count; ++i) {
    if (l->inputs[i].data != NULL) continue;
    if (used == l->unnamed_count) {
      ht_append(&missing, "%s'%s'", missing.chars[0] != '\0' ? ", " : "",
                l->model->inputs[i]->name);
      continue;
    }
    ht_named_array* next = &l->unnamed[used++];
    if (!bind(l, i, &next->array)) return ht_fail_within(l->failure, "%s", next->name);
  }
  if (missing.chars[0] != '\0') {
    ht_fail(l->failure, "", "missing input %s", missing.chars);
    return hint_at_inputs(l, "; give each as -i name=FILE.npy, or all in one .npz");
  }
  if (used < l->unnamed_count) {
    ht_fail(l->failure, "", "no input is left for %s", l->unnamed[used].name);
    return hint_at_inputs(l, "");
  }
  return true;
}

bool ht_load_inputs(const hardtack_model* model, char* const* arguments, int count,
                    hardtack_tensor* inputs, ht_failure* failure) {
  loader l = {model, inputs, calloc((size_t)count + 1, sizeof *l.unnamed), 0, failure};
  if (l.unnamed == NULL) return ht_fail_for_memory(failure, (size_t)count * sizeof *l.unnamed);
  bool loaded = true;
  for (int i = 0; loaded && i < count; ++i) loaded = load_argument(&l, arguments[i]);
  loaded = loaded && bind_the_rest(&l);
  for (int i = 0; i < l.unnamed_count; ++i) ht_free_array(&l.unnamed[i].array);
  free(l.unnamed);
  return loaded;
}
