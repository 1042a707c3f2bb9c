#ifndef HT_SYSTEM_FAILURE_H
#define HT_SYSTEM_FAILURE_H

#include <errno.h>
#include <string.h>

#include "failure.h"

/* Says that the server cannot do `action`, for the reason in errno. Returns false. */
static inline bool ht_fail_by_errno(ht_failure* failure, const char* hint, const char* action) {
  ht_fail(failure, hint, "cannot %s: %s", action, strerror(errno));
  failure->status = HT_EXIT_ENVIRONMENT;
  return false;
}

#endif
