#include "tensor_text.h"

#include <string.h>

#include "datatypes.h"
#include "decimal.h"

static bool is_half(int32_t type) { return type == HARDTACK_FLOAT16 || type == HARDTACK_BFLOAT16; }

typedef struct reader {
  const char* at;
  const char* end;
  const ht_array* array;
  const ht_element_type* element;
  const char* datatype;
  size_t count; /* of the elements read */
  ht_failure* failure;
} reader;

static const char* scan_bool(const char* at, const char* end, uint8_t* value) {
  static const char* const words[] = {"false", "true", "0", "1"};
  for (int i = 0; i < 4; ++i) {
    const size_t length = strlen(words[i]);
    *value = i % 2;
    if ((size_t)(end - at) >= length && memcmp(at, words[i], length) == 0) return at + length;
  }
  return NULL;
}

static const char* scan_integer(const char* at, const char* end, const ht_element_type* type,
                                void* value) {
  bool is_negative;
  uint64_t magnitude;
  at = ht_scan_integer(at, end, &is_negative, &magnitude);
  const uint64_t all = UINT64_MAX >> (64 - 8 * type->bytes);
  const uint64_t most = type->kind == 'i' ? all / 2 + is_negative : is_negative ? 0 : all;
  if (at == NULL || magnitude > most) return NULL;
  const uint64_t bits = is_negative ? -magnitude : magnitude;
  memcpy(value, &bits, type->bytes); /* every target is little-endian */
  return at;
}

static const char* scan_element(const reader* r) {
  void* value = (char*)r->array->tensor.data + r->count * r->element->bytes;
  switch (r->array->type) {
    case HARDTACK_FLOAT32: return ht_scan_float(r->at, r->end, value);
    case HARDTACK_FLOAT64: return ht_scan_double(r->at, r->end, value);
    case HARDTACK_BOOL: return scan_bool(r->at, r->end, value);
    default: return scan_integer(r->at, r->end, r->element, value);
  }
}

static bool is_at(reader* r, char mark) {
  r->at = ht_skip_json_space(r->at, r->end);
  return r->at < r->end && *r->at == mark;
}

static bool take(reader* r, char mark) {
  const bool is_there = is_at(r, mark);
  r->at += is_there;
  return is_there;
}

static bool refuse_layout(const ht_array* array, const char* fault, ht_failure* failure) {
  ht_fail(failure, "", "its data %s for the shape ", fault);
  ht_append_shape(&failure->message, &array->tensor);
  ht_append(&failure->hint, "give %zu elements, in one list or in lists nested as the shape is",
            ht_element_count(array));
  return false;
}

static bool refuse_element(const reader* r) {
  ht_json_span word = {r->at, r->at};
  while (word.end < r->end && *word.end != ',' && *word.end != ']') ++word.end;
  if (word.end == word.begin)
    return ht_fail(r->failure, "", "element %zu of its data is missing", r->count);
  if (*r->at == '[') return refuse_layout(r->array, "is nested wrongly", r->failure);
  /* Some writers of JSON put null for NaN and for both infinities, so we cannot tell which. */
  const bool is_lost = r->element->kind == 'f' && *r->at == 'n';
  ht_fail(r->failure, is_lost ? "write \"NaN\", \"Infinity\" or \"-Infinity\", or send binary" : "",
          "element %zu of its data is not a value of %s: ", r->count, r->datatype);
  ht_append_json(&r->failure->message, word);
  return false;
}

static bool read_element(reader* r) {
  r->at = ht_skip_json_space(r->at, r->end);
  const char* after = scan_element(r);
  if (after != NULL) after = ht_skip_json_space(after, r->end);
  if (after == NULL || (after < r->end && *after != ',' && *after != ']')) return refuse_element(r);
  r->at = after;
  ++r->count;
  return true;
}

/* Reads a list of `count` elements, or of as many lists for the axes that are left. */
static bool read_list(reader* r, size_t count, const int64_t* inner, int inner_rank) {
  if (!take(r, '[')) return refuse_layout(r->array, "is nested wrongly", r->failure);
  for (size_t i = 0; i < count; ++i) {
    if (i > 0 ? !take(r, ',') : is_at(r, ']'))
      return refuse_layout(r->array, "is too short", r->failure);
    const bool is_read = inner_rank > 0 ? read_list(r, (size_t)inner[0], inner + 1, inner_rank - 1)
                                        : read_element(r);
    if (!is_read) return false;
  }
  return take(r, ']') || refuse_layout(r->array, "is too long", r->failure);
}

static bool read_data(reader* r) {
  const hardtack_tensor* tensor = &r->array->tensor;
  const char* start = r->at;
  if (!take(r, '[')) {
    if (tensor->rank > 0) return refuse_layout(r->array, "is not a list", r->failure);
    return read_element(r);
  }
  const bool is_nested = tensor->rank > 1 && is_at(r, '[');
  r->at = start;
  const bool is_read =
      is_nested ? read_list(r, (size_t)tensor->shape[0], tensor->shape + 1, tensor->rank - 1)
                : read_list(r, ht_element_count(r->array), NULL, 0);
  return is_read && (r->at == r->end || refuse_layout(r->array, "is too long", r->failure));
}

bool ht_read_tensor_text(ht_json_span data, ht_array* array, ht_failure* failure) {
  /* An element takes a digit and a comma at least, so memory stays in proportion to the text. */
  if (ht_element_count(array) > (size_t)(data.end - data.begin + 1) / 2)
    return refuse_layout(array, "is too short", failure);
  const int32_t type = array->type;
  if (is_half(type)) array->type = HARDTACK_FLOAT64;
  if (!ht_measure_array(array)) return ht_fail_for_memory(failure, SIZE_MAX);
  reader r = {.at = data.begin,
              .end = data.end,
              .array = array,
              .element = ht_type_by_number(array->type),
              .datatype = ht_datatype_name(type),
              .failure = failure};
  return ht_allocate_array(array, failure) && read_data(&r) &&
         ht_retype_array(array, type, failure);
}

static char* print_element(char* at, const ht_array* array, size_t i) {
  const void* data = array->tensor.data;
  switch (array->type) {
    case HARDTACK_FLOAT32: return ht_print_float(at, ((const float*)data)[i]);
    case HARDTACK_FLOAT64: return ht_print_double(at, ((const double*)data)[i]);
    case HARDTACK_INT8: return ht_print_signed(at, ((const int8_t*)data)[i]);
    case HARDTACK_INT16: return ht_print_signed(at, ((const int16_t*)data)[i]);
    case HARDTACK_INT32: return ht_print_signed(at, ((const int32_t*)data)[i]);
    case HARDTACK_INT64: return ht_print_signed(at, ((const int64_t*)data)[i]);
    case HARDTACK_UINT8: return ht_print_unsigned(at, ((const uint8_t*)data)[i]);
    case HARDTACK_UINT16: return ht_print_unsigned(at, ((const uint16_t*)data)[i]);
    case HARDTACK_UINT32: return ht_print_unsigned(at, ((const uint32_t*)data)[i]);
    case HARDTACK_UINT64: return ht_print_unsigned(at, ((const uint64_t*)data)[i]);
    default: return stpcpy(at, ((const uint8_t*)data)[i] ? "true" : "false");
  }
}

static void write_list(ht_reply* reply, const ht_array* array) {
  const size_t count = ht_element_count(array);
  ht_reply_text(reply, "[");
  for (size_t i = 0; i < count; ++i) {
    char* at = ht_reserve_reply(reply, 1 + HT_NUMBER_ROOM);
    if (at == NULL) return;
    if (i > 0) *at++ = ',';
    reply->count = (size_t)(print_element(at, array, i) - reply->bytes);
  }
  ht_reply_text(reply, "]");
}

bool ht_write_tensor_text(ht_reply* reply, const ht_array* array, ht_failure* failure) {
  const int32_t type = is_half(array->type) ? HARDTACK_FLOAT32 : ht_wire_type(array->type);
  if (type == array->type) {
    write_list(reply, array);
    return true;
  }
  ht_array wide;
  if (!ht_convert_array(array, type, &wide, failure)) return false;
  write_list(reply, &wide);
  ht_free_array(&wide);
  return true;
}
