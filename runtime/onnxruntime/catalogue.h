/* The models in the library. The compiler writes the one file that defines them. */
#ifndef ORT_CATALOGUE_H
#define ORT_CATALOGUE_H

#include <stdbool.h>

#include "hardtack.h"

/* A file of external data. */
typedef struct ort_data_file {
  const char* path; /* from the model's folder */
  const char* sha256;
} ort_data_file;

/* A class that a classifier tells apart. */
typedef struct ort_class {
  const char* text; /* its label, or null if that is a number */
  int64_t number;
  size_t position; /* among the model's classes */
} ort_class;

/* An output that the file declares as strings or as maps, which a compiled model does not have. It
 * gives positions in place of the strings, and a row of scores in place of each map. */
typedef struct ort_labelled_output {
  const char* name;
  bool is_maps;
  size_t class_count;
  const ort_class* classes; /* for maps in order of label; otherwise in order of position */
} ort_labelled_output;

/* An axis of an output that the file declares fixed, though the compiler could not prove it so.
 * Programs size their buffers by it. */
typedef struct ort_declared_axis {
  const char* output;
  int axis;
  int64_t size;
} ort_declared_axis;

typedef struct ort_model {
  const hardtack_model* (*describe)(void);
  size_t data_file_count;
  const ort_data_file* data_files;
  size_t labelled_output_count;
  const ort_labelled_output* labelled_outputs;
  size_t declared_axis_count;
  const ort_declared_axis* declared_axes;
} ort_model;

extern const ort_model ort_models[];
extern const size_t ort_model_count;
extern const char ort_build_info[];

#endif
