/* An array that owns its memory, and conversions between element types. */
#ifndef HT_ARRAY_H
#define HT_ARRAY_H

#include "failure.h"
#include "hardtack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The type of bytes that ml_dtypes saved. They take on whichever narrow type is wanted. */
enum { HT_UNTYPED = 0 };

typedef struct ht_element_type {
  int32_t type;     /* a hardtack_type */
  const char* name; /* NumPy's, or else ONNX's */
  char kind;        /* NumPy's: 'f', 'i', 'u' or 'b'; 'V' for the types that it lacks */
  size_t bytes;
} ht_element_type;

/* Both give null if there is no such type. */
const ht_element_type* ht_type_by_number(int32_t type);
const ht_element_type* ht_type_by_kind(char kind, size_t bytes);

/* Dense, row-major and in this machine's byte order. */
typedef struct ht_array {
  int32_t type; /* a hardtack_type */
  hardtack_tensor tensor;
} ht_array;

/* Sets `bytes` from the type and the shape. False if a size is negative or they overflow. */
bool ht_measure_array(ht_array* array);

/* Sets `data` to new memory of `bytes`, never null. */
bool ht_allocate_array(ht_array* array, ht_failure* failure);
void ht_free_array(ht_array* array);

/* Makes a copy in another element type. Floats are rounded to the nearest float. Every other
 * conversion must be exact: one that would change a value fails, and says which. */
bool ht_convert_array(const ht_array* from, int32_t type, ht_array* to, ht_failure* failure);

/* Appends "[1, 3, 224, 224]". */
void ht_append_shape(ht_text* text, const hardtack_tensor* tensor);

#ifdef __cplusplus
}
#endif

#endif
