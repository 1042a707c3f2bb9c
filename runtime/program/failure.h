/* How the program's functions fail: they fill in an ht_failure and return false. */
#ifndef HT_FAILURE_H
#define HT_FAILURE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ht_exit_status { HT_EXIT_USER = 2, HT_EXIT_ENVIRONMENT = 3, HT_EXIT_BUG = 70 };

#define HT_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Text that is built piece by piece, and cut short if it grows too long. Zero it first. */
typedef struct ht_text {
  char chars[1024];
} ht_text;

HT_PRINTF(2) void ht_append(ht_text* text, const char* format, ...);

/* Both texts may quote files and models, so they must be escaped before they are shown. */
typedef struct ht_failure {
  int status; /* an ht_exit_status */
  ht_text message;
  ht_text hint; /* the cure, or "" */
} ht_failure;

/* A fault of the user's. These all return false. */
HT_PRINTF(3) bool ht_fail(ht_failure* failure, const char* hint, const char* format, ...);
bool ht_fail_for_memory(ht_failure* failure, size_t bytes);
bool ht_fail_for_cpu(ht_failure* failure, const char* needed);
/* Says where it happened, as the failure travels outwards. */
HT_PRINTF(2) bool ht_fail_within(ht_failure* failure, const char* format, ...);

#ifdef __cplusplus
}
#endif

#endif
