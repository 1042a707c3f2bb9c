/* From a request's method and target to an endpoint. */
#include <ctype.h>
#include <string.h>

#include "catalogue.h"

typedef struct path {
  const char* at;
  const char* end;
} path;

static int digit_value(char c) { return (c & 0xf) + (c > '9' ? 9 : 0); }

static char take_unescaped(path* p) {
  const char* at = p->at;
  const bool is_escape = *at == '%' && p->end - at >= 3 && isxdigit((unsigned char)at[1]) &&
                         isxdigit((unsigned char)at[2]);
  p->at += is_escape ? 3 : 1;
  return (char)(is_escape ? digit_value(at[1]) << 4 | digit_value(at[2]) : *at);
}

/* Takes the next segment, if it is this one. */
static bool take(path* p, const char* segment) {
  path rest = *p;
  if (rest.at == rest.end || *rest.at++ != '/') return false;
  for (; rest.at < rest.end && *rest.at != '/'; ++segment) {
    if (*segment == '\0' || take_unescaped(&rest) != *segment) return false;
  }
  if (*segment != '\0') return false;
  *p = rest;
  return true;
}

static bool is_over(path p) { return p.at == p.end || (p.at + 1 == p.end && *p.at == '/'); }

static bool ends_in(path p, const char* segment) { return take(&p, segment) && is_over(p); }

static path path_of(const char* target, size_t bytes) {
  const char* query = memchr(target, '?', bytes);
  path p = {target, query != NULL ? query : target + bytes};
  /* A proxy may send "http://host/path". */
  for (int slashes = *target == '/' ? 0 : 2; p.at < p.end; ++p.at) {
    if (*p.at == '/' && slashes-- == 0) break;
  }
  return p;
}

static ht_route found(ht_endpoint endpoint, int model) {
  return (ht_route){.endpoint = endpoint, .model = model};
}

static ht_route not_found(ht_miss miss) {
  return (ht_route){.endpoint = HT_NO_ENDPOINT, .model = -1, .status = 404, .miss = miss};
}

static ht_route find_in_models(const ht_service* service, path p) {
  int model = 0;
  while (model < service->count && !take(&p, service->models[model]->name)) ++model;
  if (model == service->count) return not_found(HT_NO_SUCH_MODEL);
  if (take(&p, "versions") && !take(&p, "1")) return not_found(HT_NO_SUCH_VERSION);
  if (is_over(p)) return found(HT_MODEL_METADATA, model);
  if (ends_in(p, "infer")) return found(HT_INFER, model);
  if (ends_in(p, "ready")) return found(HT_MODEL_READY, model);
  return not_found(HT_NO_SUCH_PATH);
}

static ht_route find(const ht_service* service, path p) {
  if (ends_in(p, "metrics")) return found(HT_METRICS, -1);
  if (!take(&p, "v2")) return not_found(HT_NO_SUCH_PATH);
  if (is_over(p)) return found(HT_SERVER_METADATA, -1);
  if (take(&p, "models")) return find_in_models(service, p);
  if (!take(&p, "health")) return not_found(HT_NO_SUCH_PATH);
  if (ends_in(p, "live")) return found(HT_LIVE, -1);
  if (ends_in(p, "ready")) return found(HT_READY, -1);
  return not_found(HT_NO_SUCH_PATH);
}

ht_route ht_find_route(const ht_service* service, ht_method method, const char* target,
                       size_t target_bytes) {
  if (target_bytes == 0) return not_found(HT_NO_SUCH_PATH);
  const ht_route route = find(service, path_of(target, target_bytes));
  const bool is_inference = route.endpoint == HT_INFER;
  if (route.endpoint == HT_NO_ENDPOINT || method == (is_inference ? HT_POST : HT_GET)) return route;
  return (ht_route){HT_NO_ENDPOINT, -1, 405, is_inference ? HT_NEEDS_POST : HT_NEEDS_GET};
}
