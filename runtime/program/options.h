/* The executable's command line. */
#ifndef HT_OPTIONS_H
#define HT_OPTIONS_H

#include <stdint.h>

#include "failure.h"

typedef struct ht_options {
  char** inputs; /* each is [name=]FILE */
  int input_count;
  const char* output;  /* or null */
  const char* resume;  /* the outputs of an earlier run, or null */
  const char* weights; /* their file, or null */
  int threads;
  uint64_t repeat;
  uint64_t seed;
  double seconds; /* how long to time the model; 0 not to */
  bool layers;
  bool packed; /* whether files hold a sequence or an optional as its two tensors */
  bool info;
  bool help;
} ht_options;

/* The list of inputs is gathered in `argv` itself. */
bool ht_parse_options(int argc, char** argv, ht_options* options, ht_failure* failure);

void ht_print_help(const char* name);

#endif
