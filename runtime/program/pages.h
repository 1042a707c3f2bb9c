/* Memory that is ready before the first run needs it. Taking a fault for each 4 KB of a large model
 * would be most of the time that the program needs to start. */
#ifndef HT_PAGES_H
#define HT_PAGES_H

#include <stddef.h>

/* Gives memory aligned to HARDTACK_ALIGNMENT, or null. `bytes` is above 0. */
void* ht_allocate_pages(size_t bytes);
void ht_free_pages(void* memory, size_t bytes);

/* Maps all of a part of the executable at once. */
void ht_preload_pages(const void* memory, size_t bytes);

#endif
