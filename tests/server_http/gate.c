/* Lets a test keep a server's worker busy for just as long as it likes. Link it with
 * --wrap=ht_infer. A request whose body starts with a space prints "held", and goes on to the model
 * when a byte arrives on standard input. */
#include <stdlib.h>
#include <unistd.h>

#include "server/service.h"

ht_response real_infer(ht_worker* worker, const ht_request* request) __asm__("__real_ht_infer");
ht_response gated_infer(ht_worker* worker, const ht_request* request) __asm__("__wrap_ht_infer");

ht_response gated_infer(ht_worker* worker, const ht_request* request) {
  if (request->body_bytes > 0 && request->body[0] == ' ') {
    char byte;
    if (write(STDOUT_FILENO, "held\n", 5) != 5 || read(STDIN_FILENO, &byte, 1) != 1) abort();
  }
  return real_infer(worker, request);
}
