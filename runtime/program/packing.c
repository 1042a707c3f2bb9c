#include "packing.h"

#include <stdlib.h>
#include <string.h>

bool ht_is_packed(const hardtack_port* port) {
  return (port->flags & (HARDTACK_SEQUENCE | HARDTACK_OPTIONAL)) != 0;
}

bool ht_pack(const ht_array* arrays, size_t count, bool is_absent, hardtack_tensor pair[2],
             ht_failure* failure) {
  size_t bytes = 0;
  for (size_t i = 0; i < count; ++i) bytes += arrays[i].tensor.bytes;
  const size_t elements = count > 0 ? bytes / ht_type_by_number(arrays[0].type)->bytes : 0;
  const size_t rows = is_absent ? 1 : count;
  unsigned char* data = malloc(bytes + 1);
  hardtack_shape* shapes = calloc(rows + 1, sizeof *shapes);
  pair[0] = (hardtack_tensor){data, bytes, 1, {(int64_t)elements}};
  pair[1] =
      (hardtack_tensor){shapes, rows * sizeof *shapes, 2, {(int64_t)rows, 1 + HARDTACK_MAX_RANK}};
  if (data == NULL || shapes == NULL) return ht_fail_for_memory(failure, bytes + pair[1].bytes);

  if (is_absent) shapes[0].rank = HARDTACK_ABSENT;
  for (size_t i = 0; i < count; ++i) {
    const hardtack_tensor* tensor = &arrays[i].tensor;
    shapes[i].rank = tensor->rank;
    memcpy(shapes[i].sizes, tensor->shape, (size_t)tensor->rank * sizeof(int64_t));
    if (tensor->bytes > 0) memcpy(data, tensor->data, tensor->bytes);
    data += tensor->bytes;
  }
  return true;
}

size_t ht_packed_count(const hardtack_tensor pair[2]) {
  const hardtack_shape* shapes = pair[1].data;
  const size_t rows = (size_t)pair[1].shape[0];
  return rows == 1 && shapes[0].rank == HARDTACK_ABSENT ? 0 : rows;
}

void ht_unpack(const hardtack_tensor pair[2], int32_t type, ht_array* arrays) {
  const hardtack_shape* shapes = pair[1].data;
  unsigned char* data = pair[0].data;
  for (size_t i = 0; i < ht_packed_count(pair); ++i) {
    arrays[i] = (ht_array){type, {.data = data, .rank = (int32_t)shapes[i].rank}};
    memcpy(arrays[i].tensor.shape, shapes[i].sizes, sizeof shapes[i].sizes);
    ht_measure_array(&arrays[i]);
    if (arrays[i].tensor.bytes > 0) data += arrays[i].tensor.bytes;
  }
}
