#undef _GNU_SOURCE
#define _GNU_SOURCE

#include "bell.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "system_failure.h"

/* It is never closed, as a signal may come at any time. */
static ht_bell the_bell;
static int stop_signals;

void ht_ring(const ht_bell* bell) {
  /* This fails only if the pipe is full, and then it rings already. */
  const ssize_t written = write(bell->rung, "", 1);
  (void)written;
}

void ht_silence(const ht_bell* bell) {
  char rings[64];
  const ssize_t count = read(bell->heard, rings, sizeof rings);
  (void)count;
}

static void on_stop_signal(int signal) {
  (void)signal;
  const int error = errno;
  __atomic_fetch_add(&stop_signals, 1, __ATOMIC_SEQ_CST);
  ht_ring(&the_bell);
  errno = error;
}

int ht_count_stop_signals(void) { return __atomic_load_n(&stop_signals, __ATOMIC_SEQ_CST); }

const ht_bell* ht_install_bell(ht_failure* failure) {
  int ends[2];
  if (pipe2(ends, O_NONBLOCK) != 0) {
    ht_fail_by_errno(failure, "", "make a pipe");
    return NULL;
  }
  the_bell = (ht_bell){.heard = ends[0], .rung = ends[1]};
  const struct sigaction stop = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
  sigaction(SIGTERM, &stop, NULL);
  sigaction(SIGINT, &stop, NULL);
  return &the_bell;
}
