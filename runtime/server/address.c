#include "address.h"

#include <arpa/inet.h>
#include <string.h>

static bool parse_v6(const char* host, struct in6_addr* address) {
  char bare[INET6_ADDRSTRLEN] = "";
  const size_t length = strlen(host);
  if (host[0] == '[' && host[length - 1] == ']' && length - 2 < sizeof bare)
    host = memcpy(bare, host + 1, length - 2);
  return inet_pton(AF_INET6, host, address) == 1;
}

bool ht_parse_address(const char* host, size_t port, ht_address* address, ht_failure* failure) {
  struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
  struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = v4.sin_port};
  if (inet_pton(AF_INET, strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, &v4.sin_addr) == 1) {
    *address = (ht_address){.as.v4 = v4, .bytes = sizeof v4};
  } else if (parse_v6(host, &v6.sin6_addr)) {
    *address = (ht_address){.as.v6 = v6, .bytes = sizeof v6};
  } else {
    return ht_fail(failure, "0.0.0.0 stands for all IPv4 addresses of this machine, and :: for all",
                   "--host takes an IP address or localhost, not '%s'", host);
  }
  return true;
}

void ht_append_address(ht_text* text, const ht_address* address) {
  char host[INET6_ADDRSTRLEN] = "";
  if (address->as.any.sa_family == AF_INET) {
    inet_ntop(AF_INET, &address->as.v4.sin_addr, host, sizeof host);
    ht_append(text, "%s:%d", host, ntohs(address->as.v4.sin_port));
  } else {
    inet_ntop(AF_INET6, &address->as.v6.sin6_addr, host, sizeof host);
    ht_append(text, "[%s]:%d", host, ntohs(address->as.v6.sin6_port));
  }
}
