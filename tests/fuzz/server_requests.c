/* A libFuzzer entry for the server's protocol; server.py builds and seeds it.
 * An input is a line "TARGET JSON_BYTES", and then a body. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "service.h"

#ifndef HARDTACK_MODELS
#define HARDTACK_MODELS X(layer)
#endif

#define X(name) const hardtack_model* name##_describe(void);
HARDTACK_MODELS
#undef X

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

static void fail(const char* condition) {
  fprintf(stderr, "not true: %s\n", condition);
  abort();
}

static ht_service* service;
static ht_worker* worker;
static ht_json checker;

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  (void)argc, (void)argv;
  static const hardtack_model* models[64];
  int count = 0;
#define X(name) models[count++] = name##_describe();
  HARDTACK_MODELS
  ht_failure failure;
  CHECK((service = ht_open_service(models, count, &failure)) != NULL);
  ht_limit_run_memory(service, 1 << 16);
  CHECK((worker = ht_open_worker(service, 1, &failure)) != NULL);
  CHECK(ht_open_json(&checker, 4096, &failure));
  return 0;
}

/* Memory of the exact size, so that the sanitizer sees a read beyond it. */
static char* copy(const char* bytes, size_t count) { return memcpy(malloc(count), bytes, count); }

static void check_response(ht_route route, ht_response response) {
  const int status = response.status;
  CHECK(status == 200 || (status >= 400 && status < 500));
  if (route.endpoint == HT_METRICS) return;
  CHECK(response.json_bytes <= (int64_t)response.body_bytes);
  const size_t bytes = response.json_bytes < 0 ? response.body_bytes : (size_t)response.json_bytes;
  ht_failure failure;
  CHECK(ht_parse_json(&checker, response.body, bytes, &failure));
  CHECK((status == 200) == (ht_json_member(&checker, HT_JSON_ROOT, "error") == HT_JSON_NONE));
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const char* text = (const char*)data;
  const char* line_end = memchr(text, '\n', size);
  const char* space = line_end != NULL ? memchr(text, ' ', (size_t)(line_end - text)) : NULL;
  if (space == NULL) return 0;
  int64_t json_bytes = space + 1 < line_end ? 0 : -1;
  for (const char* at = space + 1; at < line_end; ++at)
    json_bytes = (json_bytes * 10 + (*at & 0xf)) % 100000;

  const size_t target_bytes = (size_t)(space - text);
  const size_t body_bytes = (size_t)(text + size - line_end - 1);
  char *target = copy(text, target_bytes), *body = copy(line_end + 1, body_bytes);
  const ht_route route =
      ht_find_route(service, body_bytes > 0 ? HT_POST : HT_GET, target, target_bytes);
  const ht_response response =
      route.endpoint == HT_INFER
          ? ht_infer(worker, &(ht_request){route, body, body_bytes, json_bytes})
          : ht_answer(service, route, (ht_load){0});
  ht_count_request(service, route, response.status, (double)size / 1000);
  check_response(route, response);
  free(response.body);
  free(body);
  free(target);
  return 0;
}
