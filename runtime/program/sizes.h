/* Sizes that the compiler includes too, to work out how much memory an enclave needs. */
#ifndef HT_SIZES_H
#define HT_SIZES_H

enum {
  HT_MAX_THREADS = 1024,
  HT_STACK_BYTES = 1 << 20, /* Of each thread that a program starts. */
  HT_HUGE_PAGE_BYTES = 2 << 20
};

#endif
