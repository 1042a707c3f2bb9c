#include "infer_request.h"

#include <string.h>

#include "datatypes.h"
#include "describe.h"
#include "stream.h"
#include "tensor_text.h"

typedef struct reader {
  const ht_json* json;
  const hardtack_model* model;
  hardtack_tensor* inputs;
  const char* binary; /* the bytes after the JSON that no input has taken yet */
  size_t binary_bytes;
  ht_failure* failure;
} reader;

static bool refuse_value(const reader* r, int value, const char* name, const char* wanted) {
  if (value == HT_JSON_NONE) return ht_fail(r->failure, "", "%s is missing", name);
  ht_fail(r->failure, "", "%s must be %s, not ", name, wanted);
  ht_append_json(&r->failure->message, ht_json_text(r->json, value));
  return false;
}

/* Parameters of Triton's extensions that would change what a request means. Others are ignored. */
static const struct {
  const char* name;
  const char* reason;
} refused_parameters[] = {
    {"shared_memory_region", "send tensors in the body"},
    {"classification", "ask for the output itself"},
    {"sequence_id", "the server keeps no state: send a model's state with each request"},
};

static bool find_parameters(const reader* r, int object, int* parameters) {
  *parameters = ht_json_member(r->json, object, "parameters");
  if (*parameters == HT_JSON_NONE) return true;
  if (!ht_json_is(r->json, *parameters, HT_JSON_OBJECT))
    return refuse_value(r, *parameters, "\"parameters\"", "an object");
  for (size_t i = 0; i < sizeof refused_parameters / sizeof *refused_parameters; ++i) {
    const int value = ht_json_member(r->json, *parameters, refused_parameters[i].name);
    const bool is_off = value == HT_JSON_NONE || ht_json_spells(r->json, value, "0") ||
                        ht_json_spells(r->json, value, "\"\"");
    if (!is_off) {
      return ht_fail(r->failure, refused_parameters[i].reason,
                     "the parameter \"%s\" is not supported", refused_parameters[i].name);
    }
  }
  return true;
}

/* Leaves the flag as it is if the parameter is not there. */
static bool read_flag(const reader* r, int parameters, const char* name, bool* flag) {
  const int value = ht_json_member(r->json, parameters, name);
  if (value == HT_JSON_NONE) return true;
  *flag = ht_json_spells(r->json, value, "true");
  return *flag || ht_json_spells(r->json, value, "false") ||
         refuse_value(r, value, name, "true or false");
}

/* Which port an entry of "inputs" or "outputs" names, or -1 on failure. */
static int find_port(const reader* r, int entry, const char* role,
                     const hardtack_port* const* ports, int count) {
  const int name = ht_json_member(r->json, entry, "name");
  if (!ht_json_is(r->json, name, HT_JSON_STRING)) {
    ht_fail(r->failure, "", "each %s must be an object with a \"name\"", role);
    return -1;
  }
  for (int i = 0; i < count; ++i) {
    if (ht_json_equals(r->json, name, ports[i]->name)) return i;
  }
  ht_fail(r->failure, count > 0 ? "it has " : "", "the model has no %s ", role);
  ht_append_json(&r->failure->message, ht_json_text(r->json, name));
  for (int i = 0; i < count; ++i)
    ht_append(&r->failure->hint, "%s'%s'", i > 0 ? ", " : "", ports[i]->name);
  return -1;
}

/* Checks an array's shape against its port, and sets its `bytes`. */
static bool measure(const reader* r, const hardtack_port* port, ht_array* array) {
  const bool is_allowed = ht_allows_shape(r->model, port, &array->tensor);
  if (is_allowed && ht_measure_array(array)) return true;
  ht_fail(r->failure, "", "its shape is ");
  ht_append_shape(&r->failure->message, &array->tensor);
  ht_append(&r->failure->message, is_allowed ? ", which is too large" : ", but the model takes ");
  if (!is_allowed) ht_append_port_type(&r->failure->message, r->model, port);
  return false;
}

static bool read_shape(const reader* r, int shape, hardtack_tensor* tensor) {
  const ht_json* json = r->json;
  bool is_valid = ht_json_is(json, shape, HT_JSON_ARRAY);
  for (int axis = ht_json_first(json, shape); is_valid && axis != HT_JSON_NONE;
       axis = ht_json_next(json, axis)) {
    uint64_t size;
    is_valid = tensor->rank < HARDTACK_MAX_RANK && ht_json_unsigned(json, axis, &size) &&
               size <= INT64_MAX;
    if (is_valid) tensor->shape[tensor->rank++] = (int64_t)size;
  }
  return is_valid || refuse_value(r, shape, "\"shape\"", "a list of at most 16 sizes");
}

static bool take_binary(reader* r, ht_array* array) {
  const size_t bytes = array->tensor.bytes;
  if (bytes > r->binary_bytes) {
    return ht_fail(r->failure, "Inference-Header-Content-Length must give the bytes of the JSON",
                   "it needs %zu bytes of binary data, and the body has %zu left", bytes,
                   r->binary_bytes);
  }
  for (size_t i = 0; array->type == HARDTACK_BOOL && i < bytes; ++i) {
    if ((uint8_t)r->binary[i] > 1)
      return ht_fail(r->failure, "", "element %zu of its data is neither 0 nor 1", i);
  }
  if (!ht_allocate_array(array, r->failure)) return false;
  if (bytes == 0) return true;
  memcpy(array->tensor.data, r->binary, bytes);
  r->binary += bytes;
  r->binary_bytes -= bytes;
  return true;
}

static bool read_elements(reader* r, int entry, ht_array* array) {
  int parameters;
  if (!find_parameters(r, entry, &parameters)) return false;
  const int data = ht_json_member(r->json, entry, "data");
  const int size = ht_json_member(r->json, parameters, "binary_data_size");
  if (data != HT_JSON_NONE) {
    if (size != HT_JSON_NONE)
      return ht_fail(r->failure, "", "it has both \"data\" and binary_data_size");
    return ht_read_tensor_text(ht_json_text(r->json, data), array, r->failure);
  }
  if (size == HT_JSON_NONE) {
    return array->tensor.bytes == 0 ? take_binary(r, array)
                                    : refuse_value(r, data, "\"data\"", "a list");
  }
  uint64_t bytes;
  if (ht_json_unsigned(r->json, size, &bytes) && bytes == array->tensor.bytes)
    return take_binary(r, array);
  ht_text wanted = {""};
  ht_append(&wanted, "%zu for its shape and datatype", array->tensor.bytes);
  return refuse_value(r, size, "binary_data_size", wanted.chars);
}

/* Hands an array's memory to an input, even if reading it has failed. */
static bool bind(const reader* r, int index, ht_array* array, bool is_read) {
  const hardtack_port* port = r->model->inputs[index];
  const bool is_bound = is_read && ht_retype_array(array, port->type, r->failure);
  r->inputs[index] = array->tensor;
  return is_bound || ht_fail_within(r->failure, "input '%s'", port->name);
}

static bool read_input(reader* r, int entry) {
  const int index = find_port(r, entry, "input", r->model->inputs, r->model->input_count);
  if (index < 0) return false;
  const hardtack_port* port = r->model->inputs[index];
  if (r->inputs[index].data != NULL)
    return ht_fail(r->failure, "", "input '%s' is given twice", port->name);
  const int datatype = ht_json_member(r->json, entry, "datatype");
  const char* wanted = ht_datatype_name(port->type);
  ht_array array = {.type = ht_wire_type(port->type)};
  const bool is_read = (ht_json_equals(r->json, datatype, wanted) ||
                        refuse_value(r, datatype, "\"datatype\"", wanted)) &&
                       read_shape(r, ht_json_member(r->json, entry, "shape"), &array.tensor) &&
                       measure(r, port, &array) && read_elements(r, entry, &array);
  return bind(r, index, &array, is_read);
}

static bool read_inputs(reader* r) {
  const int list = ht_json_member(r->json, HT_JSON_ROOT, "inputs");
  if (!ht_json_is(r->json, list, HT_JSON_ARRAY))
    return refuse_value(r, list, "\"inputs\"", "a list");
  for (int entry = ht_json_first(r->json, list); entry != HT_JSON_NONE;
       entry = ht_json_next(r->json, entry)) {
    if (!read_input(r, entry)) return false;
  }
  for (int i = 0; i < r->model->input_count; ++i) {
    if (r->inputs[i].data != NULL || ht_is_state(r->model, i)) continue;
    ht_fail(r->failure, "the model takes ", "input '%s' is missing", r->model->inputs[i]->name);
    ht_append_inputs(&r->failure->hint, r->model);
    return false;
  }
  return r->binary_bytes == 0 ||
         ht_fail(r->failure, "", "the body has %zu bytes after the last input's", r->binary_bytes);
}

static void want_all_outputs(const hardtack_model* model, bool is_binary, ht_order* order) {
  order->output_count = model->output_count;
  for (int i = 0; i < model->output_count; ++i)
    order->outputs[i] = (ht_wanted_output){i, is_binary};
}

static bool read_output(const reader* r, int entry, bool is_binary, ht_order* order) {
  const int index = find_port(r, entry, "output", r->model->outputs, r->model->output_count);
  if (index < 0) return false;
  const char* name = r->model->outputs[index]->name;
  for (int i = 0; i < order->output_count; ++i) {
    if (order->outputs[i].index == index)
      return ht_fail(r->failure, "", "output '%s' is asked for twice", name);
  }
  int parameters;
  if (!find_parameters(r, entry, &parameters) ||
      !read_flag(r, parameters, "binary_data", &is_binary)) {
    return ht_fail_within(r->failure, "output '%s'", name);
  }
  order->outputs[order->output_count++] = (ht_wanted_output){index, is_binary};
  return true;
}

static bool read_outputs(const reader* r, int parameters, ht_order* order) {
  bool is_binary = false;
  if (!read_flag(r, parameters, "binary_data_output", &is_binary)) return false;
  const int list = ht_json_member(r->json, HT_JSON_ROOT, "outputs");
  if (list != HT_JSON_NONE && !ht_json_is(r->json, list, HT_JSON_ARRAY))
    return refuse_value(r, list, "\"outputs\"", "a list");
  for (int entry = ht_json_first(r->json, list); entry != HT_JSON_NONE;
       entry = ht_json_next(r->json, entry)) {
    if (!read_output(r, entry, is_binary, order)) return false;
  }
  if (order->output_count == 0) want_all_outputs(r->model, is_binary, order);
  return true;
}

static bool read_object(reader* r, uint64_t* seed, ht_order* order) {
  if (!ht_json_is(r->json, HT_JSON_ROOT, HT_JSON_OBJECT))
    return refuse_value(r, HT_JSON_ROOT, "the request", "an object");
  const int id = ht_json_member(r->json, HT_JSON_ROOT, "id");
  if (id != HT_JSON_NONE) {
    if (!ht_json_is(r->json, id, HT_JSON_STRING)) return refuse_value(r, id, "\"id\"", "a string");
    order->id = ht_json_text(r->json, id);
  }
  int parameters;
  if (!find_parameters(r, HT_JSON_ROOT, &parameters)) return false;
  const int given_seed = ht_json_member(r->json, parameters, "seed");
  if (given_seed != HT_JSON_NONE && !ht_json_unsigned(r->json, given_seed, seed))
    return refuse_value(r, given_seed, "seed", "a whole number from 0 to 2^64 - 1");
  return read_outputs(r, parameters, order) && read_inputs(r);
}

/* A body with no JSON at all is the model's only input, whose size gives its one dynamic axis. */
static bool read_raw_body(reader* r, ht_order* order) {
  if (r->model->input_count != 1 || r->model->dim_count > 1) {
    return ht_fail(r->failure, "start the body with the request's JSON",
                   "a body of only binary data needs a model with one input, and at most one "
                   "dynamic axis");
  }
  want_all_outputs(r->model, true, order);
  const hardtack_port* port = r->model->inputs[0];
  ht_array array = {ht_wire_type(port->type), {.rank = port->rank}};
  int64_t* dynamic = NULL;
  for (int axis = 0; axis < port->rank; ++axis) {
    const bool is_dynamic = port->axes[axis].extent == HARDTACK_DYNAMIC;
    array.tensor.shape[axis] = is_dynamic ? 1 : port->axes[axis].extent;
    if (is_dynamic) dynamic = &array.tensor.shape[axis];
  }
  if (dynamic != NULL && ht_measure_array(&array) && array.tensor.bytes > 0)
    *dynamic = (int64_t)(r->binary_bytes / array.tensor.bytes);
  if (ht_measure_array(&array) && array.tensor.bytes == r->binary_bytes)
    return bind(r, 0, &array, measure(r, port, &array) && take_binary(r, &array));
  ht_fail(r->failure, "", "a body of %zu bytes is not a whole ", r->binary_bytes);
  ht_append_port_type(&r->failure->message, r->model, port);
  return false;
}

bool ht_read_infer_request(const ht_request* request, ht_json* json, ht_session* session,
                           ht_order* order, ht_failure* failure) {
  *order = (ht_order){.outputs = order->outputs};
  session->context.seed = 0;
  if (request->json_bytes > (int64_t)request->body_bytes) {
    return ht_fail(failure, "",
                   "Inference-Header-Content-Length is %lld, and the body has %zu bytes",
                   (long long)request->json_bytes, request->body_bytes);
  }
  const size_t json_bytes =
      request->json_bytes < 0 ? request->body_bytes : (size_t)request->json_bytes;
  reader r = {.json = json,
              .model = session->model,
              .inputs = session->inputs,
              .binary = request->body_bytes > 0 ? request->body + json_bytes : "",
              .binary_bytes = request->body_bytes - json_bytes,
              .failure = failure};
  if (request->json_bytes == 0) return read_raw_body(&r, order);
  return ht_parse_json(json, request->body, json_bytes, failure) &&
         read_object(&r, &session->context.seed, order);
}
