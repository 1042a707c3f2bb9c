#include "describe.h"

#include <stdlib.h>

#include "array.h"
#include "packing.h"

/* The length of the UTF-8 character at `at`, or 0 if it is broken, a control or a hidden mark. */
static int visible_length(const uint8_t* at) {
  if (*at < 0x80) return *at >= ' ' && *at != 0x7f;
  if (*at < 0xc2 || *at > 0xf4) return 0;
  const int length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
  uint32_t c = *at & 0x7fu >> length;
  for (int i = 1; i < length; ++i) {
    if ((at[i] & 0xc0) != 0x80) return 0;
    c = c << 6 | (at[i] & 0x3f);
  }
  const bool hidden = c <= 0x9f || c == 0x61c || (c >= 0x200b && c <= 0x200f) ||
                      (c >= 0x2028 && c <= 0x202e) || (c >= 0x2060 && c <= 0x206f);
  return hidden ? 0 : length;
}

void ht_print_escaped(FILE* file, const char* text) {
  for (const uint8_t* at = (const uint8_t*)text; *at != 0;) {
    const int length = visible_length(at);
    if (length == 0) {
      fprintf(file, "\\x%02x", *at++);
    } else {
      fwrite(at, 1, (size_t)length, file);
      at += length;
    }
  }
}

static void append_axis(ht_text* text, const hardtack_model* model, const hardtack_axis* axis) {
  if (axis->extent != HARDTACK_DYNAMIC) {
    ht_append(text, "%lld", (long long)axis->extent);
    return;
  }
  ht_append(text, "%s", axis->label[0] != '\0' ? axis->label : "?");
  if (axis->dim < 0) return;
  const hardtack_dim* dim = &model->dims[axis->dim];
  if (dim->max < INT32_MAX) {
    ht_append(text, "=%lld:%lld", (long long)dim->min, (long long)dim->max);
  }
}

void ht_append_port_type(ht_text* text, const hardtack_model* model, const hardtack_port* port) {
  ht_append(text, "%s%s%s", port->flags & HARDTACK_OPTIONAL ? "optional " : "",
            port->flags & HARDTACK_SEQUENCE ? "sequence of " : "",
            ht_type_by_number(port->type)->name);
  if (ht_is_packed(port)) return;
  ht_append(text, "[");
  for (int axis = 0; axis < port->rank; ++axis) {
    if (axis > 0) ht_append(text, ", ");
    append_axis(text, model, &port->axes[axis]);
  }
  ht_append(text, "]");
}

void ht_append_inputs(ht_text* text, const hardtack_model* model) {
  if (model->input_count == 0) ht_append(text, "no input");
  for (int i = 0; i < model->input_count; ++i) {
    if (model->inputs[i]->flags & HARDTACK_SHAPES) continue;
    ht_append(text, "%s'%s' ", i > 0 ? ", " : "", model->inputs[i]->name);
    ht_append_port_type(text, model, model->inputs[i]);
  }
}

static void print_pair(const char* title, const char* name, const char* value) {
  printf("%-11s", title);
  ht_print_escaped(stdout, name);
  printf(": ");
  ht_print_escaped(stdout, value);
  printf("\n");
}

static void print_port(const char* title, const hardtack_model* model, const hardtack_port* port) {
  if (port->flags & HARDTACK_SHAPES) return;
  ht_text type = {""};
  ht_append_port_type(&type, model, port);
  print_pair(title, port->name, type.chars);
}

bool ht_print_info(const hardtack_model* model, int threads, ht_failure* failure) {
  const size_t dims_bytes = ((size_t)model->dim_count + 1) * sizeof(int64_t);
  int64_t* dims = malloc(dims_bytes);
  if (dims == NULL) return ht_fail_for_memory(failure, dims_bytes);
  for (int i = 0; i < model->dim_count; ++i) dims[i] = model->dims[i].typical;
  const size_t workspace_bytes = model->workspace_bytes(dims, threads);
  free(dims);

  printf("model      %s\nsha256     %s\nneeds      %s\n", model->name, model->model_sha256,
         model->cpu);
  for (int i = 0; i < model->input_count; ++i) print_port("input", model, model->inputs[i]);
  for (int i = 0; i < model->output_count; ++i) print_port("output", model, model->outputs[i]);
  for (int i = 0; i < model->state_count; ++i) {
    const hardtack_feedback* state = &model->states[i];
    print_pair("state", model->inputs[state->input]->name, model->outputs[state->output]->name);
  }
  printf("weights    %zu bytes\n", model->weights_bytes);
  if (workspace_bytes > 0) {
    printf("workspace  %zu bytes%s\n", workspace_bytes,
           model->dim_count > 0 ? " at the typical sizes" : "");
  }
  for (int i = 0; i < model->property_count; ++i)
    print_pair("property", model->properties[i].key, model->properties[i].value);
  for (int i = 0; i < model->metadata_count; ++i)
    print_pair("metadata", model->metadata[i].key, model->metadata[i].value);
  return true;
}
