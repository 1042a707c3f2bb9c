/* Reads a request to run a model. */
#ifndef HT_INFER_REQUEST_H
#define HT_INFER_REQUEST_H

#include "json.h"
#include "service.h"
#include "session.h"

typedef struct ht_wanted_output {
  int index;
  bool is_binary;
} ht_wanted_output;

/* What the response must hold. */
typedef struct ht_order {
  ht_json_span id;           /* a JSON string within the request, or null */
  ht_wanted_output* outputs; /* the caller's memory, with room for all of the model's */
  int output_count;
} ht_order;

/* Sets the order, and the session's seed and inputs. The inputs must have no memory before, and the
 * caller frees it afterwards, whether this fails or not. State that is not given has none. */
bool ht_read_infer_request(const ht_request* request, ht_json* json, ht_session* session,
                           ht_order* order, ht_failure* failure);

#endif
