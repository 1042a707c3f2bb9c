/* For weights that are compiled in. A program that reads them from a file has weights_file.c too,
 * whose functions take the place of these, so no other pays for its code. */
#include "weights.h"

__attribute__((weak)) bool ht_load_weights(hardtack_model* model, const char* path,
                                           ht_failure* failure) {
  (void)model;
  return path == NULL || ht_fail(failure, "leave out --weights", "the weights are in this program");
}

__attribute__((weak)) void ht_unload_weights(hardtack_model* model) { (void)model; }
