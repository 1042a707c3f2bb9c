/* Between a program's values and the tensors that a compiled model takes and gives. */
#ifndef ORT_CONVERT_H
#define ORT_CONVERT_H

#include "sessions.h"
#include "values.h"

/* Whether the model's one tensor for this port is just what the program sees. */
bool ort_is_plain(const ort_port* port);

/* Checks the value, which is null if the program gave none, and sets the port's tensors. A plain
 * one borrows the value's memory. The caller frees that of others, whether this fails or not. */
OrtStatus* ort_convert_input(const ort_port* port, const OrtValue* value, hardtack_tensor* tensors);

/* Makes a value that holds a copy of the port's tensors. The caller releases it, whether this fails
 * or not. */
OrtStatus* ort_convert_output(const ort_port* port, const hardtack_tensor* tensors, OrtValue** out);

#endif
