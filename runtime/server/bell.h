/* Wakes the event loop, from a worker or for a signal. It is a pipe, which every library OS has. */
#ifndef HT_BELL_H
#define HT_BELL_H

#include "failure.h"

typedef struct ht_bell {
  int heard; /* readable once it has rung */
  int rung;
} ht_bell;

/* The process's one bell, or null. From now on SIGTERM and SIGINT ring it. */
const ht_bell* ht_install_bell(ht_failure* failure);

void ht_ring(const ht_bell* bell);
void ht_silence(const ht_bell* bell);

/* How many of those signals have come. */
int ht_count_stop_signals(void);

#endif
