#include "inputs.h"

#include <stdlib.h>
#include <string.h>

#include "describe.h"
#include "files.h"
#include "npz.h"
#include "packing.h"
#include "stream.h"

/* Where an array goes: an input, or -1 for none, and a position in it if that is a sequence. */
typedef struct place {
  int index;
  size_t position;
} place;

/* An array that waits to be packed into its sequence or optional. */
typedef struct piece {
  place at;
  ht_array array;
} piece;

typedef struct loader {
  const hardtack_model* model;
  hardtack_tensor* inputs;
  ht_named_array* unnamed; /* arrays that wait for an input, each under its file's name */
  int unnamed_count;
  bool packed; /* see ht_options */
  piece* pieces;
  size_t piece_count;
  ht_failure* failure;
} loader;

/* Those of an input's flags that decide how it is given. */
static uint32_t flags_of(const loader* l, int index) {
  return l->packed ? 0 : l->model->inputs[index]->flags;
}

static bool takes_pieces(const loader* l, int index) {
  return !l->packed && ht_is_packed(l->model->inputs[index]);
}

static bool is_given(const loader* l, place at) {
  for (size_t i = 0; i < l->piece_count; ++i) {
    if (l->pieces[i].at.index == at.index && l->pieces[i].at.position == at.position) return true;
  }
  return l->inputs[at.index].data != NULL;
}

/* What the first `length` characters of `key` name: "input", or "sequence.2". */
static place find_place(const loader* l, const char* key, size_t length) {
  place found = {-1, 0};
  for (int i = 0; i < l->model->input_count; ++i) {
    const char* name = l->model->inputs[i]->name;
    const size_t stem = strlen(name);
    if (stem > length || strncmp(key, name, stem) != 0) continue;
    if (flags_of(l, i) & HARDTACK_SEQUENCE) {
      const size_t digits = key[stem] == '.' ? strspn(key + stem + 1, "0123456789") : 0;
      if (digits > 0 && stem + 1 + digits == length)
        found = (place){i, strtoul(key + stem + 1, NULL, 10)};
    } else if (stem == length && !(flags_of(l, i) & HARDTACK_SHAPES)) {
      return (place){i, 0};
    }
  }
  return found;
}

static bool hint_at_inputs(const loader* l, const char* advice) {
  ht_append(&l->failure->hint, "the model takes ");
  ht_append_inputs(&l->failure->hint, l->model);
  ht_append(&l->failure->hint, "%s", advice);
  return false;
}

/* Whether the tensor is many steps of a stream, along one more axis at the front. */
static bool allows_steps(const hardtack_model* model, int index, const hardtack_tensor* tensor) {
  if (model->state_count == 0 || ht_is_state(model, index) || tensor->rank == 0) return false;
  hardtack_tensor step = {.rank = tensor->rank - 1};
  memcpy(step.shape, tensor->shape + 1, (size_t)step.rank * sizeof *step.shape);
  return ht_allows_shape(model, model->inputs[index], &step);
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
static bool bind(loader* l, place at, ht_array* array) {
  const hardtack_port* port = l->model->inputs[at.index];
  if (is_given(l, at)) {
    return ht_fail(l->failure, "give it once", "input '%s' is given twice", port->name);
  }
  if (takes_pieces(l, at.index)) { /* The model checks their shapes. */
    const size_t bytes = (l->piece_count + 1) * sizeof(piece);
    piece* pieces = realloc(l->pieces, bytes);
    if (pieces == NULL) return ht_fail_for_memory(l->failure, bytes);
    l->pieces = pieces;
  } else if (!ht_allows_shape(l->model, port, &array->tensor) &&
             !allows_steps(l->model, at.index, &array->tensor)) {
    return refuse_shape(l, port, &array->tensor);
  }
  ht_array bound = *array;
  if (array->type == port->type) {
    array->tensor.data = NULL;
  } else if (!ht_convert_array(array, port->type, &bound, l->failure)) {
    return ht_fail_within(l->failure, "input '%s'", port->name);
  }
  if (takes_pieces(l, at.index)) {
    l->pieces[l->piece_count++] = (piece){at, bound};
  } else {
    l->inputs[at.index] = bound.tensor;
  }
  return true;
}

static bool bind_by_name(loader* l, ht_named_array* entry) {
  const place at = find_place(l, entry->name, strlen(entry->name));
  if (at.index >= 0) return bind(l, at, &entry->array);
  ht_fail(l->failure, "", "the model has no input '%s'", entry->name);
  return hint_at_inputs(l,
                        "; save each array under its input's name: numpy.savez(file, name=array)");
}

static bool load_npz(loader* l, const ht_file* file) {
  ht_npz npz;
  bool loaded = ht_read_npz(file->bytes, file->count, &npz, l->failure);
  for (size_t i = 0; loaded && i < npz.count; ++i) loaded = bind_by_name(l, &npz.entries[i]);
  ht_free_npz(&npz);
  return loaded;
}

/* `at` is what the user named for the file. */
static bool load_file(loader* l, const ht_file* file, char* path, place at) {
  if (ht_is_npz(file->bytes, file->count)) {
    if (at.index < 0) return load_npz(l, file);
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
  if (at.index < 0) {
    l->unnamed[l->unnamed_count++] = (ht_named_array){path, array};
    return true;
  }
  const bool bound = bind(l, at, &array);
  ht_free_array(&array);
  return bound;
}

static bool load_argument(loader* l, char* argument) {
  /* Names and paths may both hold '=', so the longest name that fits wins. */
  char* path = argument;
  place at = {-1, 0};
  for (char* end = strchr(argument, '='); end != NULL; end = strchr(end + 1, '=')) {
    const place named = find_place(l, argument, (size_t)(end - argument));
    if (named.index < 0) continue;
    path = end + 1;
    at = named;
  }
  const char* equals = strchr(argument, '=');
  if (at.index < 0 && equals != NULL && !ht_file_exists(argument)) {
    ht_fail(l->failure, "", "the model has no input '%.*s'", (int)(equals - argument), argument);
    return hint_at_inputs(l, "");
  }
  ht_file file;
  if (!ht_open_file(path, &file, l->failure)) return false;
  const bool loaded = load_file(l, &file, path, at);
  ht_close_file(&file);
  return loaded || ht_fail_within(l->failure, "%s", path);
}

static bool bind_state(loader* l, const hardtack_feedback* state, const ht_npz* outputs) {
  const char* name = l->model->outputs[state->output]->name;
  for (size_t i = 0; i < outputs->count; ++i) {
    ht_named_array* entry = &outputs->entries[i];
    if (strcmp(entry->name, name) == 0) return bind(l, (place){state->input, 0}, &entry->array);
  }
  return ht_fail(l->failure, "give --resume the .npz file that an earlier run wrote",
                 "it has no output '%s'", name);
}

static bool resume(loader* l, const char* path) {
  if (l->model->state_count == 0) {
    return ht_fail(l->failure, "build it with --state OUTPUT=INPUT",
                   "--resume needs a model with state");
  }
  ht_file file;
  if (!ht_open_file(path, &file, l->failure)) return false;
  ht_npz outputs;
  bool loaded = ht_read_npz(file.bytes, file.count, &outputs, l->failure);
  for (int i = 0; loaded && i < l->model->state_count; ++i)
    loaded = bind_state(l, &l->model->states[i], &outputs);
  ht_free_npz(&outputs);
  ht_close_file(&file);
  return loaded || ht_fail_within(l->failure, "%s", path);
}

static bool bind_the_rest(loader* l) {
  /* State needs no file, so it gets one only if there are enough for all inputs. */
  int open = 0;
  for (int i = 0; i < l->model->input_count; ++i) open += l->inputs[i].data == NULL;
  int used = 0;
  ht_text missing = {""};
  for (int i = 0; i < l->model->input_count; ++i) {
    const place at = {i, 0};
    if (is_given(l, at) || (flags_of(l, i) & (HARDTACK_SEQUENCE | HARDTACK_SHAPES))) continue;
    if (l->unnamed_count < open && ht_is_state(l->model, i)) continue;
    if (used == l->unnamed_count) {
      if (flags_of(l, i) & HARDTACK_OPTIONAL) continue;
      ht_append(&missing, "%s'%s'", missing.chars[0] != '\0' ? ", " : "",
                l->model->inputs[i]->name);
      continue;
    }
    ht_named_array* next = &l->unnamed[used++];
    if (!bind(l, at, &next->array)) return ht_fail_within(l->failure, "%s", next->name);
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

static bool pack_input(const loader* l, int index) {
  const hardtack_port* port = l->model->inputs[index];
  size_t count = 0;
  for (size_t i = 0; i < l->piece_count; ++i) count += l->pieces[i].at.index == index;
  ht_array* arrays = calloc(count + 1, sizeof *arrays);
  if (arrays == NULL) return ht_fail_for_memory(l->failure, count * sizeof *arrays);
  for (size_t i = 0; i < l->piece_count; ++i) {
    const piece* each = &l->pieces[i];
    if (each->at.index == index && each->at.position < count)
      arrays[each->at.position] = each->array;
  }
  size_t found = 0;
  while (found < count && arrays[found].tensor.data != NULL) ++found;
  const bool is_absent = count == 0 && (port->flags & HARDTACK_OPTIONAL);
  const bool packed = found == count
                          ? ht_pack(arrays, count, is_absent, &l->inputs[index], l->failure)
                          : ht_fail(l->failure, "number a sequence's arrays from 0, without gaps",
                                    "missing input '%s.%zu'", port->name, found);
  free(arrays);
  return packed;
}

bool ht_load_inputs(const hardtack_model* model, const ht_options* options, hardtack_tensor* inputs,
                    ht_failure* failure) {
  const int count = options->input_count;
  loader l = {.model = model,
              .inputs = inputs,
              .unnamed = calloc((size_t)count + 1, sizeof *l.unnamed),
              .packed = options->packed,
              .failure = failure};
  if (l.unnamed == NULL) return ht_fail_for_memory(failure, (size_t)count * sizeof *l.unnamed);
  bool loaded = true;
  for (int i = 0; loaded && i < count; ++i) loaded = load_argument(&l, options->inputs[i]);
  loaded = loaded && (options->resume == NULL || resume(&l, options->resume)) && bind_the_rest(&l);
  for (int i = 0; loaded && i < model->input_count; ++i)
    loaded = !takes_pieces(&l, i) || pack_input(&l, i);
  for (size_t i = 0; i < l.piece_count; ++i) ht_free_array(&l.pieces[i].array);
  free(l.pieces);
  for (int i = 0; i < l.unnamed_count; ++i) ht_free_array(&l.unnamed[i].array);
  free(l.unnamed);
  return loaded;
}
