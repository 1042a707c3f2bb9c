#include "health.h"

#include <errno.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "address.h"

enum { PATIENCE_SECONDS = 5 };

/* Reads as much of the answer as fills `start`. False, with errno, if there is no answer. */
static bool ask(int server, const ht_address* address, char* start, size_t room) {
  const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
  setsockopt(server, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  setsockopt(server, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  ht_text request = {"GET /v2/health/ready HTTP/1.1\r\nConnection: close\r\nHost: "};
  ht_append_address(&request, address);
  ht_append(&request, "\r\n\r\n");
  return connect(server, &address->as.any, address->bytes) == 0 &&
         send(server, request.chars, strlen(request.chars), MSG_NOSIGNAL) >= 0 &&
         recv(server, start, room, MSG_WAITALL) >= 0;
}

bool ht_check_health(const ht_settings* settings, ht_failure* failure) {
  ht_address address;
  if (!ht_parse_address(settings->host, settings->port, &address, failure)) return false;
  ht_text place = {""};
  ht_append_address(&place, &address);

  char answer[256] = "";
  const int server = socket(address.as.any.sa_family, SOCK_STREAM, 0);
  const bool has_answered = server >= 0 && ask(server, &address, answer, sizeof answer - 1);
  const int error = errno == EAGAIN || errno == EINPROGRESS ? ETIMEDOUT : errno;
  if (server >= 0) close(server);

  static const char ready[] = "HTTP/1.1 200 ";
  if (strncmp(answer, ready, strlen(ready)) == 0) return true;
  if (has_answered) {
    ht_fail(failure, "", "the server at %s is not ready: it answers '%.*s'", place.chars,
            (int)strcspn(answer, "\r\n"), answer);
  } else {
    ht_fail(failure, "start it, or give its --host and --port", "no server answers at %s: %s",
            place.chars, strerror(error));
  }
  failure->status = HT_EXIT_ENVIRONMENT;
  return false;
}
