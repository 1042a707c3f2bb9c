/* The socket that clients connect to, and the server's dealings with systemd. */
#ifndef HT_LISTENER_H
#define HT_LISTENER_H

#include "settings.h"

typedef struct ht_listener {
  int socket;        /* it does not block; -1 once it is closed */
  bool is_inherited; /* from systemd, which keeps it open for the next server */
} ht_listener;

/* The caller closes it, whether this fails or not. */
bool ht_open_listener(ht_listener* listener, const ht_settings* settings, ht_failure* failure);
void ht_close_listener(ht_listener* listener);

/* Tells standard output and systemd that the server is ready. */
void ht_announce(const ht_listener* listener);

#endif
