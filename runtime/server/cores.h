#ifndef HT_CORES_H
#define HT_CORES_H

#include <stddef.h>

/* How many cores this process may keep busy, by its affinity and its cgroup's quota. At least 1. */
size_t ht_usable_cores(void);

#endif
