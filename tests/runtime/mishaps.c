/* Preloaded into a program, it counts the calls that change a disk. At call number $KILL_AT the
 * program is killed, and from call number $FULL_AT on the disk has no room. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool has_reached(const char* variable, int call) {
  const char* number = getenv(variable);
  return number != NULL && call >= strtol(number, NULL, 10);
}

static bool finds_room(void) {
  static int calls;
  const int call = __atomic_fetch_add(&calls, 1, __ATOMIC_SEQ_CST);
  if (has_reached("KILL_AT", call)) raise(SIGKILL);
  if (!has_reached("FULL_AT", call)) return true;
  errno = ENOSPC;
  return false;
}

ssize_t write(int descriptor, const void* bytes, size_t count) {
  return descriptor <= STDERR_FILENO || finds_room() ? REAL(write)(descriptor, bytes, count) : -1;
}

int mkdir(const char* path, mode_t mode) { return finds_room() ? REAL(mkdir)(path, mode) : -1; }

/* These two need no new blocks. */

int rename(const char* from, const char* to) {
  finds_room();
  return REAL(rename)(from, to);
}

int remove(const char* path) {
  finds_room();
  return REAL(remove)(path);
}
