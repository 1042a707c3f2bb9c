/* The service, and its answers to all but inference. */
#include "service.h"

#include <stdlib.h>

#include "catalogue.h"
#include "datatypes.h"
#include "defaults.h"
#include "reply.h"

#ifndef HARDTACK_VERSION
#define HARDTACK_VERSION "unknown"
#endif

ht_service* ht_open_service(const hardtack_model* const* models, int count, ht_failure* failure) {
  ht_service* service = malloc(sizeof *service);
  ht_tally* tallies = calloc((size_t)count + 1, sizeof *tallies);
  if (service == NULL || tallies == NULL) {
    free(service);
    free(tallies);
    ht_fail_for_memory(failure, ((size_t)count + 1) * sizeof *tallies);
    return NULL;
  }
  *service = (ht_service){models, count, HT_DEFAULT_RUN_BYTES, tallies};
  return service;
}

void ht_limit_run_memory(ht_service* service, size_t bytes) { service->max_run_bytes = bytes; }

void ht_close_service(ht_service* service) {
  if (service != NULL) free(service->tallies);
  free(service);
}

static ht_response constant(int status, const char* json) {
  ht_reply reply = {0};
  ht_reply_text(&reply, json);
  return ht_finish_reply(&reply, status, HT_JSON_TYPE);
}

static void write_ports(ht_reply* reply, const hardtack_port* const* ports, int count) {
  for (int i = 0; i < count; ++i) {
    hardtack_tensor shape = {.rank = ports[i]->rank};
    for (int axis = 0; axis < shape.rank; ++axis) shape.shape[axis] = ports[i]->axes[axis].extent;
    if (i > 0) ht_reply_text(reply, ",");
    ht_reply_tensor_head(reply, ports[i], &shape);
    ht_reply_text(reply, "}");
  }
}

static ht_response describe_model(const hardtack_model* model) {
  ht_reply reply = {0};
  ht_reply_text(&reply, "{\"name\":");
  ht_reply_string(&reply, model->name);
  ht_reply_text(&reply, ",\"versions\":[\"1\"],\"platform\":\"hardtack\",\"inputs\":[");
  write_ports(&reply, model->inputs, model->input_count);
  ht_reply_text(&reply, "],\"outputs\":[");
  write_ports(&reply, model->outputs, model->output_count);
  ht_reply_text(&reply, "]}");
  return ht_finish_reply(&reply, 200, HT_JSON_TYPE);
}

static ht_response report_readiness(const hardtack_model* model) {
  ht_reply reply = {0};
  ht_reply_text(&reply, "{\"name\":");
  ht_reply_string(&reply, model->name);
  ht_reply_text(&reply, ",\"ready\":true}");
  return ht_finish_reply(&reply, 200, HT_JSON_TYPE);
}

static ht_response explain_miss(const ht_service* service, ht_route route) {
  static const char* const reasons[] = {
      [HT_NO_SUCH_PATH] = "there is no such path; models run at POST /v2/models/NAME/infer",
      [HT_NO_SUCH_MODEL] = "there is no such model; this server has ",
      [HT_NO_SUCH_VERSION] = "there is no such version; each model has only version 1",
      [HT_NEEDS_GET] = "this path takes only GET",
      [HT_NEEDS_POST] = "this path takes only POST"};
  ht_text text = {""};
  ht_append(&text, "%s", reasons[route.miss]);
  for (int i = 0; route.miss == HT_NO_SUCH_MODEL && i < service->count; ++i)
    ht_append(&text, "%s'%s'", i > 0 ? ", " : "", service->models[i]->name);
  return ht_error_response(route.status, text.chars);
}

ht_response ht_answer(const ht_service* service, ht_route route, ht_load load) {
  if (load.is_draining && (route.endpoint == HT_READY || route.endpoint == HT_MODEL_READY))
    return constant(503, "{\"ready\":false,\"error\":\"the server is shutting down\"}");
  switch (route.endpoint) {
    case HT_LIVE: return constant(200, "{\"live\":true}");
    case HT_READY: return constant(200, "{\"live\":true,\"ready\":true}");
    case HT_SERVER_METADATA:
      return constant(200, "{\"name\":\"hardtack\",\"version\":\"" HARDTACK_VERSION
                           "\",\"extensions\":[\"binary_tensor_data\"]}");
    case HT_MODEL_READY: return report_readiness(service->models[route.model]);
    case HT_MODEL_METADATA: return describe_model(service->models[route.model]);
    case HT_METRICS: return ht_report_metrics(service, load);
    default: return explain_miss(service, route);
  }
}
