/* The protocol's types of element. */
#ifndef HT_DATATYPES_H
#define HT_DATATYPES_H

#include "array.h"
#include "reply.h"

/* The hardtack_type in which a model's type travels. The protocol has no narrow types, so those
 * travel by value, in a type that holds them exactly. */
int32_t ht_wire_type(int32_t type);

/* The protocol's name for that, such as "FP32". */
const char* ht_datatype_name(int32_t type);

/* Replaces an array that owns its memory by one of this type. On failure it is freed. */
bool ht_retype_array(ht_array* array, int32_t type, ht_failure* failure);

size_t ht_element_count(const ht_array* array);

/* Opens the object that describes a tensor, with its name, its datatype and this shape. */
void ht_reply_tensor_head(ht_reply* reply, const hardtack_port* port, const hardtack_tensor* shape);

#endif
