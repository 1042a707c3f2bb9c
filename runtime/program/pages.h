/* Memory for the workspace, in huge pages where there are any. A fault for each 4 KB of it would be
 * most of the time that the program needs to start. */
#ifndef HT_PAGES_H
#define HT_PAGES_H

#include <stddef.h>

/* Gives memory aligned to HARDTACK_ALIGNMENT, or null. `bytes` is above 0. */
void* ht_allocate_pages(size_t bytes);
void ht_free_pages(void* memory, size_t bytes);

#endif
