/* confine MEMORY STACK CALL,CALL... PROGRAM [ARGUMENT...]
 *
 * Runs a program with at most MEMORY bytes of address space, and kills it with SIGSYS at a system
 * call that is not listed. Compile it with -DCALLS="X(read) X(write)", for the names it may get. */
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CANNOT_CONFINE = 125 };

#ifndef CALLS
#define CALLS X(exit)
#endif

#define X(name) {#name, SYS_##name},
static const struct {
  const char* name;
  uint32_t number;
} known[] = {CALLS};

static struct sock_filter filter[BPF_MAXINSNS];
static unsigned short length;

static void require(int condition, const char* what) {
  if (condition) return;
  perror(what);
  exit(CANNOT_CONFINE);
}

static void load(size_t offset) {
  filter[length++] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset);
}

static void decide(uint32_t verdict) {
  filter[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, verdict);
}

static void allow_if(uint32_t value) {
  filter[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1);
  decide(SECCOMP_RET_ALLOW);
}

static void kill_unless(uint32_t value) {
  filter[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0);
  decide(SECCOMP_RET_KILL_PROCESS);
}

static uint32_t number_of(const char* name) {
  size_t i = 0;
  while (strcmp(known[i].name, name) != 0) require(++i < sizeof known / sizeof *known, name);
  return known[i].number;
}

static void limit(int resource, const char* bytes) {
  const rlim_t most = strtoull(bytes, NULL, 10);
  require(setrlimit(resource, &(struct rlimit){most, most}) == 0, "setrlimit");
}

int main(int argc, char** argv) {
  require(argc > 4, "too few arguments");
  load(offsetof(struct seccomp_data, arch));
  kill_unless(AUDIT_ARCH_X86_64);
  load(offsetof(struct seccomp_data, nr));
  for (const char* name = strtok(argv[3], ","); name != NULL; name = strtok(NULL, ","))
    allow_if(number_of(name));
  /* The one execve is that below, which is known by the address of its path. */
  kill_unless(SYS_execve);
  load(offsetof(struct seccomp_data, args));
  kill_unless((uint32_t)(uintptr_t)argv[4]);
  decide(SECCOMP_RET_ALLOW);

  limit(RLIMIT_CORE, "0");
  limit(RLIMIT_STACK, argv[2]);
  limit(RLIMIT_AS, argv[1]);
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "no_new_privs");
  const struct sock_fprog program = {length, filter};
  require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0, "seccomp");
  execv(argv[4], argv + 4);
  return CANNOT_CONFINE;
}
