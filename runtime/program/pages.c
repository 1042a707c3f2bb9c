#undef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE

#include "pages.h"

#include <stdint.h>
#include <stdlib.h>

#include "hardtack.h"
#include "sizes.h"

/* AddressSanitizer sees overruns only in memory that came from the C library. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define HT_SANITIZED
#endif
#endif

/* With 32 bits there is no address space to spare, and glibc and musl disagree on mmap's arguments.
 */
#if defined(__linux__) && defined(__LP64__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(HT_SANITIZED)

#include <sys/mman.h>

#define HUGE_PAGE ((size_t)HT_HUGE_PAGE_BYTES)

static uintptr_t round_down(uintptr_t value, uintptr_t unit) { return value / unit * unit; }

static uintptr_t round_up(uintptr_t value, uintptr_t unit) {
  return round_down(value + unit - 1, unit);
}

void* ht_allocate_pages(size_t bytes) {
  if (bytes > PTRDIFF_MAX) return NULL;
  const size_t kept = round_up(bytes, HUGE_PAGE);
  char* mapped =
      mmap(NULL, kept + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return NULL;
  const size_t skipped = round_up((uintptr_t)mapped, HUGE_PAGE) - (uintptr_t)mapped;
  char* memory = mapped + skipped;
  if (skipped > 0) munmap(mapped, skipped);
  munmap(memory + kept, HUGE_PAGE - skipped);

  /* The last huge page is taken only if half of it will be used. */
  const size_t huge = round_down(bytes + HUGE_PAGE / 2, HUGE_PAGE);
  madvise(memory, huge, MADV_HUGEPAGE);
  madvise(memory + huge, kept - huge, MADV_NOHUGEPAGE);
  return memory;
}

void ht_free_pages(void* memory, size_t bytes) {
  if (memory != NULL) munmap(memory, round_up(bytes, HUGE_PAGE));
}

#else

void* ht_allocate_pages(size_t bytes) {
  void* memory = NULL;
  return posix_memalign(&memory, HARDTACK_ALIGNMENT, bytes) == 0 ? memory : NULL;
}

void ht_free_pages(void* memory, size_t bytes) {
  (void)bytes;
  free(memory);
}

#endif
