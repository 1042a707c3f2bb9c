/* Makes one request of bytes that arrive in any pieces, and judges it. It knows nothing of sockets.
 */
#ifndef HT_HTTP_READER_H
#define HT_HTTP_READER_H

#include "budget.h"
#include "http_coding.h"
#include "llhttp.h"
#include "service.h"
#include "token.h"

enum { HT_MAX_HEAD = 16384 };

/* What the requests of all connections are held to. */
typedef struct ht_rules {
  const ht_service* service;
  const ht_token* token;
  size_t max_body;
  ht_budget* budget;
} ht_rules;

typedef struct ht_message {
  ht_route route;
  int refusal;        /* the status of an error to answer with, or 0 */
  char reason[160];   /* for the refusal */
  char* body;         /* only a request for inference keeps it */
  size_t body_bytes;  /* so far */
  size_t body_room;   /* which the budget counts */
  int64_t json_bytes; /* as in an ht_request */
  ht_coding coding;
  bool is_head;
  bool is_http_1_0;
  bool keeps_alive;
  bool is_cut_short; /* it was refused before its end, so no other can follow it */
} ht_message;

typedef enum ht_progress { HT_NOT_BEGUN, HT_IN_HEAD, HT_IN_BODY, HT_FINISHED } ht_progress;

/* A piece of the head. What does not fit is counted, and lost. */
typedef struct ht_field {
  size_t length;
  char chars[HT_MAX_TOKEN + 48];
} ht_field;

typedef struct ht_reader {
  ht_message message;
  ht_progress progress;
  bool awaits_continue; /* the caller clears this as it sends 100 Continue */

  const ht_rules* rules;
  llhttp_t parser;
  size_t head_bytes;
  size_t body_limit; /* its Content-Length, or else the most that is allowed */
  size_t body_seen;  /* whether it was kept or not */
  int header;        /* which one's value is being read, if it is a known one */
  bool is_authorized;
  ht_field field;
} ht_reader;

/* Call it again for each request, after ht_drop_body(). */
void ht_begin_reading(ht_reader* reader, const ht_rules* rules);

/* Gives how many of the bytes it took: all, unless the request is finished. */
size_t ht_read_request(ht_reader* reader, const char* bytes, size_t count);

/* Where the next bytes would be copied to, if they are sure to be the body's: a caller may put them
 * there itself, before it passes them. Gives how many fit, or 0. */
size_t ht_room_in_body(const ht_reader* reader, char** place);

/* Finishes a request that will never be whole. */
void ht_cut_short(ht_reader* reader, int status, const char* reason);

void ht_drop_body(ht_message* message, ht_budget* budget);

#endif
