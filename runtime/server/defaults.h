/* The limits on what the server holds, unless its options say otherwise. The compiler includes
 * this too, to work out how much memory a container or an enclave needs. */
#ifndef HT_DEFAULTS_H
#define HT_DEFAULTS_H

enum {
  HT_DEFAULT_BODY_BYTES = 64 << 20,
  HT_DEFAULT_RUN_BYTES = 1 << 30,

  /* --max-buffered is room for so many bodies, and no less than so many bytes. */
  HT_BUFFERED_BODIES = 4,
  HT_LEAST_BUFFERED_BYTES = 16 << 20,

  HT_DEFAULT_CONNECTIONS = 1000,
  /* So many more are accepted, to be told that the server is full or to ask for health. Further
   * ones wait in the kernel. */
  HT_SURPLUS_CONNECTIONS = 16
};

#endif
