/* An IP address with a port. Names are not looked up: a static program has no good resolver. */
#ifndef HT_ADDRESS_H
#define HT_ADDRESS_H

#include <netinet/in.h>
#include <sys/socket.h>

#include "failure.h"

typedef struct ht_address {
  union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
  } as;
  socklen_t bytes;
} ht_address;

bool ht_parse_address(const char* host, size_t port, ht_address* address, ht_failure* failure);

/* Appends "127.0.0.1:8000" or "[::1]:8000". */
void ht_append_address(ht_text* text, const ht_address* address);

#endif
