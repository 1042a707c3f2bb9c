/* Compressed bodies of requests. */
#ifndef HT_HTTP_CODING_H
#define HT_HTTP_CODING_H

#include <stdbool.h>
#include <stddef.h>

typedef enum ht_coding { HT_IDENTITY, HT_GZIP, HT_DEFLATE } ht_coding;

/* By the value of Content-Encoding. False if there is none such. */
bool ht_find_coding(const char* name, ht_coding* coding);

typedef struct ht_decoded {
  int refusal;        /* a status, or 0 */
  const char* reason; /* for the refusal: static text */
  char* bytes;        /* for the caller to free, even after a refusal */
  size_t count;
} ht_decoded;

/* Undoes HT_GZIP or HT_DEFLATE, if that gives at most `limit` bytes. */
ht_decoded ht_decode(ht_coding coding, const char* bytes, size_t count, size_t limit);

#endif
