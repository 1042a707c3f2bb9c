#include "outputs.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "files.h"
#include "npz.h"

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

static bool write_npz(const hardtack_model* model, const hardtack_tensor* outputs, ht_sink sink,
                      ht_failure* failure) {
  const size_t count = (size_t)model->output_count;
  const char** names = calloc(count + 1, sizeof *names);
  ht_array* arrays = calloc(count + 1, sizeof *arrays);
  bool written =
      (names != NULL && arrays != NULL) || ht_fail_for_memory(failure, count * sizeof *arrays);
  for (size_t i = 0; written && i < count; ++i) {
    names[i] = model->outputs[i]->name;
    arrays[i] = (ht_array){model->outputs[i]->type, outputs[i]};
  }
  written = written && ht_write_npz(names, arrays, count, sink, failure);
  free(names);
  free(arrays);
  return written;
}

bool ht_save_outputs(const hardtack_model* model, const hardtack_tensor* outputs, const char* path,
                     ht_failure* failure) {
  ht_draft draft;
  if (!ht_begin_draft(path, &draft, failure)) return false;
  const ht_sink sink = ht_draft_sink(&draft);
  const bool written =
      has_extension(path, ".npy")
          ? ht_write_npy(&(ht_array){model->outputs[0]->type, outputs[0]}, sink, failure)
          : write_npz(model, outputs, sink, failure);
  if (written) return ht_commit_draft(&draft, failure);
  ht_discard_draft(&draft);
  return false;
}
