#include "infer_response.h"

#include "datatypes.h"
#include "tensor_text.h"

static ht_array array_of(const ht_session* session, int output) {
  return (ht_array){session->model->outputs[output]->type, session->outputs[output]};
}

static size_t wire_bytes(const ht_array* array) {
  return ht_element_count(array) * ht_type_by_number(ht_wire_type(array->type))->bytes;
}

static bool write_binary(ht_reply* reply, const ht_array* array, ht_failure* failure) {
  const int32_t type = ht_wire_type(array->type);
  ht_array wire = *array;
  if (type != array->type && !ht_convert_array(array, type, &wire, failure)) return false;
  ht_reply_bytes(reply, wire.tensor.data, wire_bytes(array));
  if (type != array->type) ht_free_array(&wire);
  return true;
}

static bool write_entry(ht_reply* reply, const ht_session* session, ht_wanted_output wanted,
                        ht_failure* failure) {
  const ht_array array = array_of(session, wanted.index);
  ht_reply_tensor_head(reply, session->model->outputs[wanted.index], &array.tensor);
  if (wanted.is_binary) {
    ht_reply_text(reply, ",\"parameters\":{\"binary_data_size\":");
    ht_reply_integer(reply, (int64_t)wire_bytes(&array));
    ht_reply_text(reply, "}");
  } else {
    ht_reply_text(reply, ",\"data\":");
    if (!ht_write_tensor_text(reply, &array, failure)) return false;
  }
  ht_reply_text(reply, "}");
  return true;
}

bool ht_write_infer_response(const ht_session* session, const ht_order* order, ht_reply* reply,
                             int64_t* json_bytes, ht_failure* failure) {
  ht_reply_text(reply, "{\"model_name\":");
  ht_reply_string(reply, session->model->name);
  ht_reply_text(reply, ",\"model_version\":\"1\",");
  if (order->id.begin != NULL) {
    ht_reply_text(reply, "\"id\":");
    ht_reply_bytes(reply, order->id.begin, (size_t)(order->id.end - order->id.begin));
    ht_reply_text(reply, ",");
  }
  ht_reply_text(reply, "\"outputs\":[");
  for (int i = 0; i < order->output_count; ++i) {
    if (i > 0) ht_reply_text(reply, ",");
    if (!write_entry(reply, session, order->outputs[i], failure)) return false;
  }
  ht_reply_text(reply, "]}");

  *json_bytes = -1;
  for (int i = 0; i < order->output_count; ++i) {
    if (!order->outputs[i].is_binary) continue;
    if (*json_bytes < 0) *json_bytes = (int64_t)reply->count;
    const ht_array array = array_of(session, order->outputs[i].index);
    if (!write_binary(reply, &array, failure)) return false;
  }
  return true;
}
