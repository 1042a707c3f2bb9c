/* The model in words. */
#ifndef HT_DESCRIBE_H
#define HT_DESCRIBE_H

#include <stdio.h>

#include "failure.h"
#include "hardtack.h"

/* Prints untrusted text, with escapes for whatever could steer a terminal. */
void ht_print_escaped(FILE* file, const char* text);

/* Appends "float32[batch, 3, 224, 224]". */
void ht_append_port_type(ht_text* text, const hardtack_model* model, const hardtack_port* port);

/* Appends "'x' float32[1, 4], 'mask' bool[1, 4]". */
void ht_append_inputs(ht_text* text, const hardtack_model* model);

/* What --info shows. */
bool ht_print_info(const hardtack_model* model, int threads, ht_failure* failure);

#endif
