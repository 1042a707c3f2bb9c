#include "outputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "files.h"
#include "npz.h"
#include "packing.h"

static bool has_extension(const char* path, const char* extension) {
  const char* dot = strrchr(path, '.');
  return dot != NULL && strcasecmp(dot, extension) == 0;
}

bool ht_check_output_path(const hardtack_model* model, const char* path, ht_failure* failure) {
  if (has_extension(path, ".npy")) {
    return model->output_count == 1 ||
           ht_fail(failure, "write an .npz file instead",
                   "%s: a .npy file holds one array, and the model has %d outputs", path,
                   (int)model->output_count);
  }
  return has_extension(path, ".npz") || ht_is_device(path) ||
         ht_fail(failure,
                 "end its name in .npz or .npy, or use `hardtack run`, which writes other formats",
                 "%s: this program writes only .npz and .npy files", path);
}

/* The arrays of an .npz file. Their names are ours to free. */
typedef struct listing {
  char** names;
  ht_array* arrays;
  size_t count;
} listing;

static size_t array_count(const hardtack_port* port, const hardtack_tensor* output, bool packed) {
  if (packed) return 1;
  if (ht_is_packed(port)) return ht_packed_count(output);
  return port->flags & HARDTACK_SHAPES ? 0 : 1;
}

static bool list_output(listing* list, const hardtack_port* port, const hardtack_tensor* output,
                        bool packed, ht_failure* failure) {
  const size_t count = array_count(port, output, packed);
  if (!packed && ht_is_packed(port)) {
    ht_unpack(output, port->type, &list->arrays[list->count]);
  } else if (count == 1) {
    list->arrays[list->count] = (ht_array){port->type, *output};
  }
  const size_t room = strlen(port->name) + sizeof ".18446744073709551615";
  for (size_t i = 0; i < count; ++i) {
    char* name = list->names[list->count++] = malloc(room);
    if (name == NULL) return ht_fail_for_memory(failure, room);
    if (!packed && (port->flags & HARDTACK_SEQUENCE)) {
      snprintf(name, room, "%s.%zu", port->name, i);
    } else {
      snprintf(name, room, "%s", port->name);
    }
  }
  return true;
}

static bool write_npz(const hardtack_model* model, const hardtack_tensor* outputs, bool packed,
                      ht_sink sink, ht_failure* failure) {
  size_t count = 0;
  for (int i = 0; i < model->output_count; ++i)
    count += array_count(model->outputs[i], &outputs[i], packed);
  listing list = {calloc(count + 1, sizeof(char*)), calloc(count + 1, sizeof(ht_array)), 0};
  bool written = list.names != NULL && list.arrays != NULL;
  if (!written) ht_fail_for_memory(failure, count * sizeof(ht_array));
  for (int i = 0; written && i < model->output_count; ++i)
    written = list_output(&list, model->outputs[i], &outputs[i], packed, failure);
  written =
      written && ht_write_npz((const char* const*)list.names, list.arrays, count, sink, failure);
  for (size_t i = 0; i < list.count; ++i) free(list.names[i]);
  free(list.names);
  free(list.arrays);
  return written;
}

bool ht_save_outputs(const hardtack_model* model, const hardtack_tensor* outputs,
                     const ht_options* options, ht_failure* failure) {
  const char* path = options->output;
  ht_draft draft;
  if (!ht_begin_draft(path, &draft, failure)) return false;
  const ht_sink sink = ht_draft_sink(&draft);
  const bool written =
      has_extension(path, ".npy")
          ? ht_write_npy(&(ht_array){model->outputs[0]->type, outputs[0]}, sink, failure)
          : write_npz(model, outputs, options->packed, sink, failure);
  if (written) return ht_commit_draft(&draft, failure);
  ht_discard_draft(&draft);
  return false;
}
