/* Finds the compiled model that a program means, by the SHA-256 of all its files. */
#ifndef ORT_RECOGNISE_H
#define ORT_RECOGNISE_H

#include "calls.h"
#include "catalogue.h"

OrtStatus* ort_recognise_file(const char* path, const ort_model** out);

/* External data is looked for in `folder`, or in the current one if that is null. */
OrtStatus* ort_recognise_bytes(const void* data, size_t bytes, const char* folder,
                               const ort_model** out);

#endif
