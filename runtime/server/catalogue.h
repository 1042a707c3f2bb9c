/* The inside of an ht_service, for the files that implement it. */
#ifndef HT_CATALOGUE_H
#define HT_CATALOGUE_H

#include "metrics.h"
#include "service.h"

struct ht_service {
  const hardtack_model* const* models;
  int count;
  size_t max_run_bytes;
  ht_tally* tallies; /* of each model's inferences, and then one of all other requests */
};

#endif
