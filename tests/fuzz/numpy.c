/* NumPy's .npy and .npz files. An array that is accepted must survive being written and read. */
#include <stdlib.h>
#include <string.h>

#include "npz.h"

typedef struct buffer {
  char* bytes;
  size_t count;
} buffer;

static void append(void* context, const void* bytes, size_t count) {
  buffer* to = context;
  char* grown = realloc(to->bytes, to->count + count + 1);
  if (!grown) abort();
  memcpy(grown + to->count, bytes, count);
  to->bytes = grown;
  to->count += count;
}

static void use(const ht_array* array) {
  static const int32_t types[] = {HARDTACK_FLOAT32, HARDTACK_INT64, HARDTACK_UINT8,
                                  HARDTACK_FLOAT16};
  ht_failure failure = {0};
  ht_array other;
  for (size_t i = 0; i < sizeof types / sizeof *types; ++i) {
    if (ht_convert_array(array, types[i], &other, &failure)) ht_free_array(&other);
  }
  if (ht_type_by_number(array->type)->kind == 'V') return; /* NumPy lacks those types */

  buffer file = {0};
  if (!ht_write_npy(array, (ht_sink){append, &file}, &failure)) abort();
  if (!ht_read_npy(file.bytes, file.count, &other, &failure)) abort();
  if (other.type != array->type) abort();
  if (other.tensor.bytes != array->tensor.bytes) abort();
  if (memcmp(other.tensor.data, array->tensor.data, other.tensor.bytes) != 0) abort();
  ht_free_array(&other);
  free(file.bytes);
}

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ht_failure failure = {0};
  ht_array array;
  ht_npz npz;
  if (ht_read_npy(data, size, &array, &failure)) {
    use(&array);
    ht_free_array(&array);
  } else if (ht_read_npz(data, size, &npz, &failure)) {
    for (size_t i = 0; i < npz.count; ++i) use(&npz.entries[i].array);
    ht_free_npz(&npz);
  }
  return 0;
}
