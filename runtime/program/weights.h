/* The weights of a program: compiled in or, with --separate-weights, in a file. */
#ifndef HT_PROGRAM_WEIGHTS_H
#define HT_PROGRAM_WEIGHTS_H

#include "failure.h"
#include "hardtack.h"

/* Makes `model`, the caller's copy of a model's table, ready to run. `path` is the value of
 * --weights, or null. One file holds the weights of all of a program's models. */
bool ht_load_weights(hardtack_model* model, const char* path, ht_failure* failure);

/* Gives back what a successful load took. */
void ht_unload_weights(hardtack_model* model);

#endif
