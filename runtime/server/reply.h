/* The body of a response, as it is written. Zero it first. */
#ifndef HT_REPLY_H
#define HT_REPLY_H

#include "service.h"

/* Once memory runs out, writing does nothing, so only ht_finish_reply() needs to check. */
typedef struct ht_reply {
  char* bytes;
  size_t count;
  size_t room;
  size_t limit; /* of `room`, or 0 for none */
  enum { HT_REPLY_WHOLE, HT_REPLY_OVER_LIMIT, HT_REPLY_OUT_OF_MEMORY } state;
} ht_reply;

/* Gives room for so many more bytes, or null. The caller adds what it writes to `count`. */
char* ht_reserve_reply(ht_reply* reply, size_t bytes);

void ht_reply_bytes(ht_reply* reply, const void* bytes, size_t count);
void ht_reply_text(ht_reply* reply, const char* text);
void ht_reply_integer(ht_reply* reply, int64_t value);
HT_PRINTF(2) void ht_reply_format(ht_reply* reply, const char* format, ...);

/* Writes a JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD. */
void ht_reply_string(ht_reply* reply, const char* text);

/* Hands the bytes over to a response with this status, or to none if writing failed. */
ht_response ht_finish_reply(ht_reply* reply, int status, const char* content_type);

#define HT_JSON_TYPE "application/json"

#endif
