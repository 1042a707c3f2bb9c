/* The Open Inference Protocol, over requests that have arrived whole. It knows nothing of sockets.
 */
#ifndef HT_SERVICE_H
#define HT_SERVICE_H

#include <stdbool.h>

#include "failure.h"
#include "hardtack.h"

/* The models and their counters. Any thread may use it. */
typedef struct ht_service ht_service;
/* The workspaces with which one thread runs the models. */
typedef struct ht_worker ht_worker;

typedef enum ht_method { HT_GET, HT_POST, HT_OTHER_METHOD } ht_method;

typedef enum ht_endpoint {
  HT_NO_ENDPOINT, /* the answer is an error */
  HT_LIVE,
  HT_READY,
  HT_SERVER_METADATA,
  HT_MODEL_READY,
  HT_MODEL_METADATA,
  HT_METRICS,
  HT_INFER
} ht_endpoint;

/* Why a request has no endpoint. */
typedef enum ht_miss {
  HT_NO_SUCH_PATH,
  HT_NO_SUCH_MODEL,
  HT_NO_SUCH_VERSION,
  HT_NEEDS_GET,
  HT_NEEDS_POST
} ht_miss;

typedef struct ht_route {
  ht_endpoint endpoint;
  int model;  /* its place among the service's, or -1 */
  int status; /* with HT_NO_ENDPOINT: 404 or 405 */
  ht_miss miss;
} ht_route;

typedef struct ht_request {
  ht_route route;
  const char* body;
  size_t body_bytes;
  int64_t json_bytes; /* Inference-Header-Content-Length, or -1 if there is none */
} ht_request;

typedef struct ht_response {
  int status;
  const char* content_type; /* static text */
  int64_t json_bytes;       /* as in a request */
  char* body;               /* from malloc, for the caller to free; null if it is empty */
  size_t body_bytes;
} ht_response;

/* What the side of HTTP knows, for the metrics and for readiness. */
typedef struct ht_load {
  size_t connections;
  size_t queued;
  bool is_draining;
} ht_load;

/* These give null on failure. The models must outlive the service, and the service its workers. */
ht_service* ht_open_service(const hardtack_model* const* models, int count, ht_failure* failure);
ht_worker* ht_open_worker(ht_service* service, int threads, ht_failure* failure);
void ht_close_worker(ht_worker* worker);
void ht_close_service(ht_service* service);

/* Limits the workspace and outputs of one run, and its response, for workers opened afterwards. A
 * model may always take what the bounds of its dimensions call for. */
void ht_limit_run_memory(ht_service* service, size_t bytes);

/* `target` is as the request's first line has it: escaped, and perhaps with a query. */
ht_route ht_find_route(const ht_service* service, ht_method method, const char* target,
                       size_t target_bytes);

/* Answers any route but HT_INFER, at once. */
ht_response ht_answer(const ht_service* service, ht_route route, ht_load load);

/* Runs a model. */
ht_response ht_infer(ht_worker* worker, const ht_request* request);

/* A response with the protocol's error body. */
ht_response ht_error_response(int status, const char* message);

/* Counts a finished request in the metrics. Call it from the thread that calls ht_answer. */
void ht_count_request(ht_service* service, ht_route route, int status, double seconds);

#endif
