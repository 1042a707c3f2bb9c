/* Counts of requests, and their text for Prometheus. */
#ifndef HT_METRICS_H
#define HT_METRICS_H

#include "service.h"

enum { HT_FIRST_STATUS = 200, HT_LAST_STATUS = 599, HT_LATENCY_BOUNDS = 16 };

typedef struct ht_tally {
  uint64_t by_status[HT_LAST_STATUS - HT_FIRST_STATUS + 1];
  /* Of those that succeeded. The last bucket is beyond all bounds. */
  uint64_t by_latency[HT_LATENCY_BOUNDS + 1];
  double seconds;
} ht_tally;

ht_response ht_report_metrics(const ht_service* service, ht_load load);

#endif
