/* Arm's semihosting: the host's files, clock and exit status, through a breakpoint. */
#ifndef HT_FIRMWARE_SEMIHOSTING_H
#define HT_FIRMWARE_SEMIHOSTING_H

#include <stddef.h>
#include <stdint.h>

enum ht_host_call {
  HT_HOST_OPEN = 0x01,
  HT_HOST_CLOSE = 0x02,
  HT_HOST_WRITE = 0x05,
  HT_HOST_READ = 0x06,
  HT_HOST_EXIT = 0x20,
  HT_HOST_ELAPSED = 0x30
};

enum ht_file_mode { HT_TO_READ = 1, HT_TO_WRITE = 5 };

/* The status when one of the host's files fails us, and so there is no other way to say it. */
enum { HT_EXIT_FILE_FAILED = 74 };

typedef uintptr_t ht_file;

static inline uintptr_t ht_call_host(enum ht_host_call call, void* arguments) {
  register uintptr_t result __asm__("r0") = call;
  register void* block __asm__("r1") = arguments;
  __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
  return result;
}

static inline __attribute__((noreturn)) void ht_exit(uintptr_t status) {
  enum { APPLICATION_EXIT = 0x20026 };
  uintptr_t arguments[] = {APPLICATION_EXIT, status};
  for (;;) ht_call_host(HT_HOST_EXIT, arguments);
}

static inline size_t ht_length(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

static inline ht_file ht_open(const char* name, enum ht_file_mode mode) {
  uintptr_t arguments[] = {(uintptr_t)name, mode, ht_length(name)};
  const ht_file file = ht_call_host(HT_HOST_OPEN, arguments);
  if (file == UINTPTR_MAX) ht_exit(HT_EXIT_FILE_FAILED);
  return file;
}

static inline void ht_close(ht_file file) { ht_call_host(HT_HOST_CLOSE, &file); }

static inline void ht_transfer(enum ht_host_call call, ht_file file, const void* data,
                               size_t bytes) {
  uintptr_t arguments[] = {file, (uintptr_t)data, bytes};
  if (bytes > 0 && ht_call_host(call, arguments) != 0) ht_exit(HT_EXIT_FILE_FAILED);
}

static inline void ht_read(ht_file file, void* data, size_t bytes) {
  ht_transfer(HT_HOST_READ, file, data, bytes);
}

static inline void ht_write(ht_file file, const void* data, size_t bytes) {
  ht_transfer(HT_HOST_WRITE, file, data, bytes);
}

static inline int64_t ht_read_number(ht_file file) {
  int64_t number = 0;
  ht_read(file, &number, sizeof number);
  return number;
}

static inline void ht_write_number(ht_file file, int64_t number) {
  ht_write(file, &number, sizeof number);
}

/* qemu counts the host's nanoseconds. */
static inline int64_t ht_now(void) {
  int64_t ticks = 0;
  ht_call_host(HT_HOST_ELAPSED, &ticks);
  return ticks;
}

#endif
