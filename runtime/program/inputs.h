#ifndef HT_INPUTS_H
#define HT_INPUTS_H

#include "hardtack.h"
#include "options.h"

/* Reads each [name=]FILE into `inputs`, which starts zeroed, and checks that every input of the
 * model is there once, in its type and with a shape that it allows. The caller frees each tensor's
 * data, whether this fails or not. */
bool ht_load_inputs(const hardtack_model* model, const ht_options* options, hardtack_tensor* inputs,
                    ht_failure* failure);

#endif
