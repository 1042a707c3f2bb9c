/* Between the elements of a tensor and the JSON of its "data". */
#ifndef HT_TENSOR_TEXT_H
#define HT_TENSOR_TEXT_H

#include "array.h"
#include "json.h"
#include "reply.h"

/* Gives a measured array of a wire type its memory, from a flat list or from lists nested as its
 * shape is. The caller frees it, whether this fails or not. */
bool ht_read_tensor_text(ht_json_span data, ht_array* array, ht_failure* failure);

/* Writes a flat list. */
bool ht_write_tensor_text(ht_reply* reply, const ht_array* array, ht_failure* failure);

#endif
