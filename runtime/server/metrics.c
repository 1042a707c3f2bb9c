#include "metrics.h"

#include "catalogue.h"
#include "reply.h"

static const double latency_bounds[HT_LATENCY_BOUNDS] = {
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
    0.05,   0.1,     0.25,   0.5,   1,      2.5,   5,    10};

void ht_count_request(ht_service* service, ht_route route, int status, double seconds) {
  if (status < HT_FIRST_STATUS || status > HT_LAST_STATUS) return;
  ht_tally* tally = &service->tallies[route.endpoint == HT_INFER ? route.model : service->count];
  ++tally->by_status[status - HT_FIRST_STATUS];
  if (status != 200) return;
  int bucket = 0;
  while (bucket < HT_LATENCY_BOUNDS && seconds > latency_bounds[bucket]) ++bucket;
  ++tally->by_latency[bucket];
  tally->seconds += seconds;
}

static void declare(ht_reply* reply, const char* name, const char* type, const char* help) {
  ht_reply_format(reply, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* A model's name is a C identifier, so it needs no escapes. It is null for other requests. */
static void report_statuses(ht_reply* reply, const char* name, const char* model,
                            const ht_tally* tally) {
  for (int status = HT_FIRST_STATUS; status <= HT_LAST_STATUS; ++status) {
    const unsigned long long count = tally->by_status[status - HT_FIRST_STATUS];
    if (count == 0 && status != 200) continue;
    ht_reply_format(reply, "%s{", name);
    if (model != NULL) ht_reply_format(reply, "model=\"%s\",", model);
    ht_reply_format(reply, "code=\"%d\"} %llu\n", status, count);
  }
}

static void report_latencies(ht_reply* reply, const char* name, const char* model,
                             const ht_tally* tally) {
  unsigned long long count = 0;
  for (int i = 0; i < HT_LATENCY_BOUNDS; ++i) {
    count += tally->by_latency[i];
    ht_reply_format(reply, "%s_bucket{model=\"%s\",le=\"%g\"} %llu\n", name, model,
                    latency_bounds[i], count);
  }
  count += tally->by_latency[HT_LATENCY_BOUNDS];
  ht_reply_format(reply, "%s_bucket{model=\"%s\",le=\"+Inf\"} %llu\n", name, model, count);
  ht_reply_format(reply, "%s_sum{model=\"%s\"} %.9f\n", name, model, tally->seconds);
  ht_reply_format(reply, "%s_count{model=\"%s\"} %llu\n", name, model, count);
}

static void report_gauge(ht_reply* reply, const char* name, const char* help, size_t value) {
  declare(reply, name, "gauge", help);
  ht_reply_format(reply, "%s %zu\n", name, value);
}

ht_response ht_report_metrics(const ht_service* service, ht_load load) {
  ht_reply reply = {0};
  const char* name = "hardtack_inference_requests_total";
  declare(&reply, name, "counter", "Requests to run a model, by the status of the response.");
  for (int i = 0; i < service->count; ++i)
    report_statuses(&reply, name, service->models[i]->name, &service->tallies[i]);

  name = "hardtack_inference_duration_seconds";
  declare(&reply, name, "histogram", "How long successful inferences took, with their wait.");
  for (int i = 0; i < service->count; ++i)
    report_latencies(&reply, name, service->models[i]->name, &service->tallies[i]);

  name = "hardtack_other_requests_total";
  declare(&reply, name, "counter", "All other requests, by the status of the response.");
  report_statuses(&reply, name, NULL, &service->tallies[service->count]);

  report_gauge(&reply, "hardtack_queued_requests", "Requests that wait for a worker.", load.queued);
  report_gauge(&reply, "hardtack_open_connections", "Open connections.", load.connections);
  return ht_finish_reply(&reply, 200, "text/plain; version=0.0.4; charset=utf-8");
}
