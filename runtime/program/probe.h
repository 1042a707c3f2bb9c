/* Measures the two limits of the machine that a model's speed is held against. */
#ifndef HT_PROBE_H
#define HT_PROBE_H

#include "hardtack_pool.h"

double ht_seconds_now(void);

/* Operations a second in float32, at two for a multiply-add, with the CPU's widest vectors. It is 0
 * on a CPU for which there is no probe. `pool` may be NULL for one thread. */
double ht_probe_peak(hardtack_pool* pool, int threads);

/* Bytes a second that are read from main memory. It is 0 if there is no memory to spare. */
double ht_probe_bandwidth(hardtack_pool* pool, int threads);

#endif
