/* Between the two tensors of a sequence or an optional, and the arrays that it holds. */
#ifndef HT_PACKING_H
#define HT_PACKING_H

#include "array.h"

/* Whether this is the first of two such ports. */
bool ht_is_packed(const hardtack_port* port);

/* Fills `pair` with new memory, which the caller frees whether this fails or not. The arrays all
 * have one type. If `is_absent`, there are none. */
bool ht_pack(const ht_array* arrays, size_t count, bool is_absent, hardtack_tensor pair[2],
             ht_failure* failure);

/* These two trust `pair`, as a model's output or the result of ht_pack(). */
size_t ht_packed_count(const hardtack_tensor pair[2]);
/* The arrays point into the memory of `pair`. */
void ht_unpack(const hardtack_tensor pair[2], int32_t type, ht_array* arrays);

#endif
