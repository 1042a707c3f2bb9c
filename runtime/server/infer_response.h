/* Writes the response to a run that has succeeded. */
#ifndef HT_INFER_RESPONSE_H
#define HT_INFER_RESPONSE_H

#include "infer_request.h"
#include "reply.h"

/* Sets `json_bytes` to where the binary data starts, or to -1 if no output is binary. */
bool ht_write_infer_response(const ht_session* session, const ht_order* order, ht_reply* reply,
                             int64_t* json_bytes, ht_failure* failure);

#endif
