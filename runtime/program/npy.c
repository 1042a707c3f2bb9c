#include "npy.h"

#include <string.h>

#define MAGIC "\x93NUMPY"
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

enum { MAGIC_BYTES = 6, LENGTH_AT = 8 };

static const char resave[] = "save it again with numpy.save";

/* What is left of the header, which is a Python dictionary. */
typedef struct cursor {
  const char* at;
  const char* end;
} cursor;

static void skip_spaces(cursor* text) {
  while (text->at < text->end && (*text->at == ' ' || *text->at == '\n')) ++text->at;
}

static bool take(cursor* text, const char* token) {
  const size_t length = strlen(token);
  skip_spaces(text);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0) return false;
  text->at += length;
  return true;
}

enum { WORD_BYTES = 32 };

static bool take_string(cursor* text, char word[WORD_BYTES]) {
  if (!take(text, "'") && !take(text, "\"")) return false;
  const char* close = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
  if (close == NULL || close - text->at >= WORD_BYTES) return false;
  memset(word, 0, WORD_BYTES);
  memcpy(word, text->at, (size_t)(close - text->at));
  text->at = close + 1;
  return true;
}

static bool take_integer(cursor* text, int64_t* value) {
  skip_spaces(text);
  const char* first = text->at;
  for (*value = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; ++text->at) {
    if (*value > (INT64_MAX - 9) / 10) return false;
    *value = *value * 10 + (*text->at - '0');
  }
  return text->at > first;
}

/* The rank may come out above HARDTACK_MAX_RANK; the axes beyond it are dropped. */
static bool take_shape(cursor* text, hardtack_tensor* tensor) {
  if (!take(text, "(")) return false;
  for (tensor->rank = 0; !take(text, ")"); ++tensor->rank) {
    int64_t extent;
    if (!take_integer(text, &extent) || tensor->rank == INT32_MAX) return false;
    if (tensor->rank < HARDTACK_MAX_RANK) tensor->shape[tensor->rank] = extent;
    take(text, "L"); /* from Python 2 */
    take(text, ",");
  }
  return true;
}

typedef struct header {
  char descr[WORD_BYTES]; /* byte order, kind and size, as in "<f4" */
  bool fortran_order;
} header;

static bool parse_header(cursor text, header* parsed, hardtack_tensor* tensor) {
  bool has_descr = false, has_order = false, has_shape = false;
  if (!take(&text, "{")) return false;
  while (!take(&text, "}")) {
    char key[WORD_BYTES];
    bool valid = false;
    if (!take_string(&text, key) || !take(&text, ":")) return false;
    if (strcmp(key, "descr") == 0) {
      if (take(&text, "[")) { /* Records, which the caller refuses by their type. */
        strcpy(parsed->descr, "[...]");
        return true;
      }
      valid = has_descr = take_string(&text, parsed->descr);
    } else if (strcmp(key, "fortran_order") == 0) {
      parsed->fortran_order = take(&text, "True");
      valid = has_order = parsed->fortran_order || take(&text, "False");
    } else if (strcmp(key, "shape") == 0) {
      valid = has_shape = take_shape(&text, tensor);
    }
    if (!valid) return false;
    take(&text, ",");
  }
  return has_descr && has_order && has_shape;
}

static const ht_element_type* type_of(const char descr[WORD_BYTES]) {
  if (strlen(descr) != 3 || strchr("<>|=", descr[0]) == NULL) return NULL;
  /* ml_dtypes gives this one of its types a kind of its own. */
  if (strcmp(descr + 1, "f1") == 0) return ht_type_by_number(HARDTACK_FLOAT8E5M2);
  return ht_type_by_kind(descr[1], (size_t)(descr[2] - '0'));
}

static const char* describe_kind(const char descr[WORD_BYTES]) {
  if (descr[0] == '[') return "records";
  switch (descr[1]) {
    case 'O': return "Python objects";
    case 'S':
    case 'U': return "text";
    case 'c': return "complex numbers";
    default: return "elements";
  }
}

static void copy_from_fortran_order(const char* from, size_t element, hardtack_tensor* to) {
  size_t strides[HARDTACK_MAX_RANK];
  int64_t index[HARDTACK_MAX_RANK] = {0};
  for (int axis = 0; axis < to->rank; ++axis) {
    strides[axis] = axis == 0 ? element : strides[axis - 1] * (size_t)to->shape[axis - 1];
  }
  size_t source = 0;
  for (size_t target = 0; target < to->bytes; target += element) {
    memcpy((char*)to->data + target, from + source, element);
    for (int axis = to->rank - 1; axis >= 0; --axis) {
      source += strides[axis];
      if (++index[axis] < to->shape[axis]) break;
      source -= strides[axis] * (size_t)index[axis];
      index[axis] = 0;
    }
  }
}

static void swap_bytes(hardtack_tensor* tensor, size_t element) {
  char* data = tensor->data;
  for (size_t first = 0; first < tensor->bytes; first += element) {
    for (size_t low = first, high = first + element - 1; low < high; ++low, --high) {
      const char byte = data[low];
      data[low] = data[high];
      data[high] = byte;
    }
  }
}

static void copy_elements(const char* from, const header* parsed, ht_array* array) {
  hardtack_tensor* tensor = &array->tensor;
  const size_t element = ht_type_by_number(array->type)->bytes;
  if (parsed->fortran_order) {
    copy_from_fortran_order(from, element, tensor);
  } else {
    memcpy(tensor->data, from, tensor->bytes);
  }
  if (parsed->descr[0] == (NATIVE_ORDER == '<' ? '>' : '<')) swap_bytes(tensor, element);
  if (array->type == HARDTACK_BOOL) {
    uint8_t* flags = tensor->data;
    for (size_t i = 0; i < tensor->bytes; ++i) flags[i] = flags[i] != 0;
  }
}

bool ht_is_npy(const void* bytes, size_t count) {
  return count >= MAGIC_BYTES && memcmp(bytes, MAGIC, MAGIC_BYTES) == 0;
}

static bool find_header(const void* bytes, size_t count, cursor* text, ht_failure* failure) {
  const uint8_t* file = bytes;
  if (!ht_is_npy(bytes, count)) return ht_fail(failure, resave, "it is not a .npy file");
  if (count < LENGTH_AT + 4) return ht_fail(failure, resave, "it is truncated in its header");
  const int version = file[MAGIC_BYTES];
  if (version < 1 || version > 3) {
    return ht_fail(failure, resave, "it is in .npy format %d, and only 1 to 3 are known", version);
  }
  const size_t start = LENGTH_AT + (version == 1 ? 2 : 4);
  size_t length = 0;
  for (size_t i = start; i > LENGTH_AT; --i) length = length << 8 | file[i - 1];
  if (length > count - start) return ht_fail(failure, resave, "it is truncated in its header");
  text->at = (const char*)bytes + start;
  text->end = text->at + length;
  return true;
}

bool ht_read_npy(const void* bytes, size_t count, ht_array* array, ht_failure* failure) {
  cursor text = {NULL, NULL};
  header parsed = {"", false};
  memset(array, 0, sizeof *array);
  if (!find_header(bytes, count, &text, failure)) return false;
  if (!parse_header(text, &parsed, &array->tensor)) {
    return ht_fail(failure, resave, "its .npy header is damaged");
  }
  const ht_element_type* type = type_of(parsed.descr);
  if (type == NULL) {
    return ht_fail(failure,
                   "save a plain array of floats, integers or bools, such as x.astype('float32')",
                   "it holds %s of type '%s', which no model takes", describe_kind(parsed.descr),
                   parsed.descr);
  }
  array->type = type->type;
  if (array->tensor.rank > HARDTACK_MAX_RANK) {
    return ht_fail(failure, "reshape it", "it has %d axes, and the limit is %d",
                   (int)array->tensor.rank, HARDTACK_MAX_RANK);
  }
  if (!ht_measure_array(array)) return ht_fail(failure, resave, "its shape is impossibly large");
  const size_t available = count - (size_t)(text.end - (const char*)bytes);
  if (available < array->tensor.bytes) {
    return ht_fail(failure, resave,
                   "it is truncated: its shape needs %zu bytes of data, and it has %zu",
                   array->tensor.bytes, available);
  }
  if (!ht_allocate_array(array, failure)) return false;
  copy_elements(text.end, &parsed, array);
  return true;
}

static void write_header(const ht_array* array, ht_sink sink) {
  const ht_element_type* type = ht_type_by_number(array->type);
  ht_text text = {""};
  ht_append(&text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
            type->bytes == 1 ? '|' : NATIVE_ORDER, type->kind, type->bytes);
  for (int axis = 0; axis < array->tensor.rank; ++axis) {
    ht_append(&text, "%lld, ", (long long)array->tensor.shape[axis]);
  }
  ht_append(&text, "), }");
  /* The data starts at a multiple of 64 bytes. */
  const size_t start = LENGTH_AT + 2;
  const size_t length = (start + strlen(text.chars) + 64) / 64 * 64 - start;
  ht_append(&text, "%*s", (int)(length - strlen(text.chars)), "\n");

  const uint8_t version_and_length[] = {1, 0, length & 0xff, length >> 8};
  sink.write(sink.context, MAGIC, MAGIC_BYTES);
  sink.write(sink.context, version_and_length, sizeof version_and_length);
  sink.write(sink.context, text.chars, length);
}

bool ht_write_npy(const ht_array* array, ht_sink sink, ht_failure* failure) {
  if (array->type == HARDTACK_BFLOAT16) {
    ht_array wide;
    const bool written = ht_convert_array(array, HARDTACK_FLOAT32, &wide, failure) &&
                         ht_write_npy(&wide, sink, failure);
    ht_free_array(&wide);
    return written;
  }
  ht_array measured = *array; /* The buffer may be larger than the array. */
  if (!ht_measure_array(&measured)) return ht_fail_for_memory(failure, SIZE_MAX);
  write_header(array, sink);
  if (measured.tensor.bytes > 0)
    sink.write(sink.context, array->tensor.data, measured.tensor.bytes);
  return true;
}
