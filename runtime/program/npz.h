/* NumPy's .npz files: zip archives of .npy files. */
#ifndef HT_NPZ_H
#define HT_NPZ_H

#include "npy.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ht_named_array {
  char* name;
  ht_array array;
} ht_named_array;

/* Whether the bytes begin as a zip archive does. */
bool ht_is_npz(const void* bytes, size_t count);

typedef struct ht_npz {
  ht_named_array* entries; /* in the archive's order, named without ".npy" */
  size_t count;
} ht_npz;

/* Reads what numpy.savez and numpy.savez_compressed write. The caller frees it, unless this fails.
 */
bool ht_read_npz(const void* bytes, size_t count, ht_npz* npz, ht_failure* failure);
void ht_free_npz(ht_npz* npz);

/* Writes the arrays uncompressed. Equal arrays give equal bytes. */
bool ht_write_npz(const char* const* names, const ht_array* arrays, size_t count, ht_sink sink,
                  ht_failure* failure);

#ifdef __cplusplus
}
#endif

#endif
