/* Preloaded into a program. From its write or mkdir number $FULL_AT on the disk has no room, and
 * at its rename or remove number $KILL_AT it is killed. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool has_reached(const char* variable, int* calls) {
  const char* number = getenv(variable);
  return number != NULL &&
         __atomic_fetch_add(calls, 1, __ATOMIC_SEQ_CST) >= strtol(number, NULL, 10);
}

static bool finds_room(void) {
  static int calls;
  if (!has_reached("FULL_AT", &calls)) return true;
  errno = ENOSPC;
  return false;
}

/* The program's sources in hardtack/ are many, and all alike to a test, so they do not count. */
static void maybe_die(const char* path) {
  static int calls;
  if (strstr(path, "/hardtack/") == NULL && has_reached("KILL_AT", &calls)) raise(SIGKILL);
}

ssize_t write(int descriptor, const void* bytes, size_t count) {
  return descriptor <= STDERR_FILENO || finds_room() ? REAL(write)(descriptor, bytes, count) : -1;
}

int mkdir(const char* path, mode_t mode) { return finds_room() ? REAL(mkdir)(path, mode) : -1; }

int rename(const char* from, const char* to) {
  maybe_die(to);
  return REAL(rename)(from, to);
}

int remove(const char* path) {
  maybe_die(path);
  return REAL(remove)(path);
}
