/* NumPy's .npy files. */
#ifndef HT_NPY_H
#define HT_NPY_H

#include "array.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes a file piece by piece. It keeps its own errors. */
typedef struct ht_sink {
  void (*write)(void* context, const void* bytes, size_t count);
  void* context;
} ht_sink;

/* Whether the bytes begin as a .npy file does. */
bool ht_is_npy(const void* bytes, size_t count);

/* Reads formats 1 to 3, in either byte order, and in C or Fortran order. The caller frees the
 * array, unless this fails. */
bool ht_read_npy(const void* bytes, size_t count, ht_array* array, ht_failure* failure);

/* NumPy has no bfloat16, so that is written as float32. The narrow types are void bytes, as
 * ml_dtypes saves them. */
bool ht_write_npy(const ht_array* array, ht_sink sink, ht_failure* failure);

#ifdef __cplusplus
}
#endif

#endif
