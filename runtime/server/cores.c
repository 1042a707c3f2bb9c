#undef _GNU_SOURCE
#define _GNU_SOURCE

#include "cores.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CGROUPS "/sys/fs/cgroup"

/* The first two numbers of a file. One that is missing, or is a word such as "max", is 0. */
typedef struct numbers {
  long long first, second;
} numbers;

static numbers read_numbers(const char* folder, const char* name) {
  char path[PATH_MAX], line[64];
  numbers found = {0, 0};
  const int length = snprintf(path, sizeof path, CGROUPS "%s/%s", folder, name);
  FILE* file = length < (int)sizeof path ? fopen(path, "r") : NULL;
  if (file == NULL) return found;
  if (fgets(line, sizeof line, file) != NULL) {
    char* rest;
    found.first = strtoll(line, &rest, 10);
    found.second = strtoll(rest, NULL, 10);
  }
  fclose(file);
  return found;
}

static size_t within_quota(size_t cores, long long quota, long long period) {
  if (quota <= 0 || period <= 0) return cores;
  const long long allowed = (quota - 1) / period + 1;
  return allowed < (long long)cores ? (size_t)allowed : cores;
}

/* In version 2, each cgroup from ours up to the root may set a quota. */
static size_t within_cgroups(size_t cores, char* folder) {
  for (;;) {
    const numbers limit = read_numbers(folder, "cpu.max");
    cores = within_quota(cores, limit.first, limit.second);
    char* slash = strrchr(folder, '/');
    if (slash == NULL) return cores;
    *slash = '\0';
  }
}

static void find_own_cgroup(char* folder, int room) {
  static const char version_2[] = "0::";
  char line[PATH_MAX];
  FILE* file = fopen("/proc/self/cgroup", "r");
  if (file == NULL) return;
  while (fgets(line, sizeof line, file) != NULL) {
    line[strcspn(line, "\n")] = '\0';
    if (strncmp(line, version_2, strlen(version_2)) == 0)
      snprintf(folder, (size_t)room, "%s", line + strlen(version_2));
  }
  fclose(file);
}

size_t ht_usable_cores(void) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  char folder[PATH_MAX] = "";
  find_own_cgroup(folder, sizeof folder);
  const size_t cores = within_cgroups((size_t)CPU_COUNT(&allowed), folder);
  /* In version 1, a container sees its own cgroup as the root. */
  return within_quota(cores, read_numbers("/cpu", "cpu.cfs_quota_us").first,
                      read_numbers("/cpu", "cpu.cfs_period_us").first);
}
