#ifndef HT_OUTPUTS_H
#define HT_OUTPUTS_H

#include "hardtack.h"
#include "options.h"

/* Checks that the file's extension is of a format that can hold the model's outputs. */
bool ht_check_output_path(const hardtack_model* model, const char* path, ht_failure* failure);

bool ht_save_outputs(const hardtack_model* model, const hardtack_tensor* outputs,
                     const ht_options* options, ht_failure* failure);

#endif
