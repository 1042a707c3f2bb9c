/* The event loop: one thread that has all sockets and all deadlines. */
#ifndef HT_LOOP_H
#define HT_LOOP_H

#include "service.h"
#include "settings.h"
#include "token.h"

/* Serves until SIGTERM or SIGINT, and then until the requests that have begun are answered. If they
 * take too long, or a second signal comes, it ends the process with status 0. */
bool ht_serve(ht_service* service, const ht_token* token, const ht_settings* settings,
              ht_failure* failure);

#endif
