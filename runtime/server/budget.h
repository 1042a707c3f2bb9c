/* Counts the bytes of all requests and responses that the server holds. Any thread may use it. */
#ifndef HT_BUDGET_H
#define HT_BUDGET_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ht_budget {
  size_t limit;
  size_t held;
} ht_budget;

/* Adds `bytes`, unless more than `most` are held already. */
static inline bool ht_hold_up_to(ht_budget* budget, size_t bytes, size_t most) {
  size_t held = __atomic_load_n(&budget->held, __ATOMIC_RELAXED);
  while (held <= most) {
    if (__atomic_compare_exchange_n(&budget->held, &held, held + bytes, true, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
      return true;
    }
  }
  return false;
}

static inline bool ht_hold_request(ht_budget* budget, size_t bytes) {
  return bytes <= budget->limit && ht_hold_up_to(budget, bytes, budget->limit - bytes);
}

/* One response may pass the limit, or a large one could never be sent. */
static inline bool ht_hold_response(ht_budget* budget, size_t bytes) {
  return ht_hold_up_to(budget, bytes, budget->limit);
}

static inline void ht_release(ht_budget* budget, size_t bytes) {
  __atomic_fetch_sub(&budget->held, bytes, __ATOMIC_RELAXED);
}

#define HT_OVER_BUDGET "the server holds too many bytes for other requests: try again"

#endif
