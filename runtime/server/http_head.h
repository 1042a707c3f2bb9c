/* The status line and the headers of a response. */
#ifndef HT_HTTP_HEAD_H
#define HT_HTTP_HEAD_H

#include "http_reader.h"

typedef struct ht_head {
  size_t length;
  char chars[384];
} ht_head;

void ht_write_head(ht_head* head, const ht_message* request, const ht_response* response,
                   bool is_last);

void ht_write_continue(ht_head* head);

#endif
