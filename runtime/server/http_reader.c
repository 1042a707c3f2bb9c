/* A refused request is still read to its end where that is cheap, so that the connection can be
 * kept, and because many clients look for no answer before they have sent all. */
#include "http_reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A body's memory grows as it arrives, so that merely announcing a large one takes none. */
enum { FIRST_ROOM = 65536 };

enum { UNKNOWN_HEADER = -1 };

void ht_drop_body(ht_message* message, ht_budget* budget) {
  if (message->body == NULL) return;
  free(message->body);
  ht_release(budget, message->body_room);
  message->body = NULL;
  message->body_bytes = message->body_room = 0;
}

/* The first refusal stands. */
HT_PRINTF(3) static void refuse(ht_reader* reader, int status, const char* format, ...) {
  ht_message* message = &reader->message;
  if (message->refusal != 0) return;
  ht_drop_body(message, reader->rules->budget);
  message->refusal = status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message->reason, sizeof message->reason, format, arguments);
  va_end(arguments);
}

static int stop_early(ht_reader* reader) {
  reader->progress = HT_FINISHED;
  reader->message.is_cut_short = true;
  reader->awaits_continue = false;
  return -1;
}

void ht_cut_short(ht_reader* reader, int status, const char* reason) {
  refuse(reader, status, "%s", reason);
  stop_early(reader);
}

static int refuse_large_body(ht_reader* reader) {
  refuse(reader, 413, "the body is larger than the server's --max-body of %zu bytes",
         reader->rules->max_body);
  return stop_early(reader);
}

static bool is_whole(const ht_field* field) { return field->length < sizeof field->chars; }

/* Gives the field as a string, which is empty if it did not fit, and starts the next. */
static const char* take_field(ht_field* field) {
  size_t length = is_whole(field) ? field->length : 0;
  while (length > 0 && (field->chars[length - 1] == ' ' || field->chars[length - 1] == '\t'))
    --length;
  field->chars[length] = '\0';
  field->length = 0;
  return field->chars;
}

static void read_authorization(ht_reader* reader, const char* value) {
  static const char scheme[] = "Bearer ";
  if (strncasecmp(value, scheme, strlen(scheme)) != 0) return;
  value += strlen(scheme);
  value += strspn(value, " ");
  reader->is_authorized = ht_is_token(reader->rules->token, value, strlen(value));
}

static void read_content_encoding(ht_reader* reader, const char* value) {
  ht_coding* coding = &reader->message.coding;
  if (*coding != HT_IDENTITY || !ht_find_coding(value, coding))
    refuse(reader, 415, "Content-Encoding must be one of gzip, deflate and identity");
}

static void read_expect(ht_reader* reader, const char* value) {
  if (strcasecmp(value, "100-continue") == 0) {
    reader->awaits_continue = reader->parser.http_minor > 0;
  } else {
    refuse(reader, 417, "Expect must be 100-continue");
  }
}

static void read_json_length(ht_reader* reader, const char* value) {
  const size_t digits = strspn(value, "0123456789");
  if (digits == 0 || digits > 18 || value[digits] != '\0' || reader->message.json_bytes >= 0) {
    refuse(reader, 400, "Inference-Header-Content-Length must be one whole number");
  } else {
    reader->message.json_bytes = strtoll(value, NULL, 10);
  }
}

static void read_transfer_encoding(ht_reader* reader, const char* value) {
  if (strcasecmp(value, "chunked") != 0 || reader->parser.http_minor == 0)
    ht_cut_short(reader, 400, "Transfer-Encoding must be chunked, and needs HTTP/1.1");
}

static const struct {
  const char* name;
  void (*read)(ht_reader* reader, const char* value);
} headers[] = {
    {"Authorization", read_authorization},
    {"Content-Encoding", read_content_encoding},
    {"Expect", read_expect},
    {"Inference-Header-Content-Length", read_json_length},
    {"Transfer-Encoding", read_transfer_encoding},
};

static int on_begin(llhttp_t* parser) {
  ht_reader* reader = parser->data;
  reader->progress = HT_IN_HEAD;
  return 0;
}

static int on_text(llhttp_t* parser, const char* text, size_t length) {
  ht_reader* reader = parser->data;
  if (reader->progress != HT_IN_HEAD) return 0; /* Trailers say nothing that matters. */
  ht_field* field = &reader->field;
  const size_t before = field->length;
  field->length += length;
  if (is_whole(field)) memcpy(field->chars + before, text, length);
  return 0;
}

static int on_target(llhttp_t* parser) {
  ht_reader* reader = parser->data;
  ht_message* message = &reader->message;
  if (!is_whole(&reader->field)) refuse(reader, 414, "the URL is too long");
  const char* target = take_field(&reader->field);
  message->is_head = parser->method == HTTP_HEAD;
  const bool is_get = message->is_head || parser->method == HTTP_GET;
  const ht_method method = is_get                        ? HT_GET
                           : parser->method == HTTP_POST ? HT_POST
                                                         : HT_OTHER_METHOD;
  message->route = ht_find_route(reader->rules->service, method, target, strlen(target));
  return 0;
}

static int on_header_name(llhttp_t* parser) {
  ht_reader* reader = parser->data;
  /* llhttp lets this pass, but a proxy in front may have read it as another header. */
  const ht_field* field = &reader->field;
  if (is_whole(field) && memchr(field->chars, ' ', field->length) != NULL) {
    refuse(reader, 400, "the name of a header holds a space");
    return stop_early(reader);
  }
  const char* name = take_field(&reader->field);
  reader->header = UNKNOWN_HEADER;
  for (int i = 0; i < (int)(sizeof headers / sizeof *headers); ++i) {
    if (strcasecmp(name, headers[i].name) == 0) reader->header = i;
  }
  return 0;
}

static int on_header_value(llhttp_t* parser) {
  ht_reader* reader = parser->data;
  const char* value = take_field(&reader->field);
  if (reader->header != UNKNOWN_HEADER) headers[reader->header].read(reader, value);
  return reader->progress == HT_FINISHED ? -1 : 0;
}

static bool is_allowed_in(const ht_reader* reader) {
  const ht_endpoint endpoint = reader->message.route.endpoint;
  return reader->rules->token->length == 0 || reader->is_authorized || endpoint == HT_LIVE ||
         endpoint == HT_READY;
}

static bool keeps_body(const ht_message* message) {
  return message->route.endpoint == HT_INFER && message->refusal == 0;
}

static int on_head(llhttp_t* parser) {
  ht_reader* reader = parser->data;
  ht_message* message = &reader->message;
  reader->progress = HT_IN_BODY;
  if (parser->http_major != 1 || parser->method == HTTP_CONNECT) {
    refuse(reader, 400, "the server speaks only HTTP/1.1 and HTTP/1.0, and is no proxy");
    return stop_early(reader);
  }
  message->is_http_1_0 = parser->http_minor == 0;
  message->keeps_alive = llhttp_should_keep_alive(parser);
  if (!is_allowed_in(reader))
    refuse(reader, 401, "the header 'Authorization: Bearer TOKEN' is missing or wrong");
  if (parser->content_length > reader->rules->max_body) return refuse_large_body(reader);

  const bool is_chunked = (parser->flags & F_CHUNKED) != 0;
  reader->body_limit = is_chunked ? reader->rules->max_body : (size_t)parser->content_length;
  /* A client that asks first is spared sending a body that nobody wants. */
  const bool is_unwanted = reader->body_limit > 0 && !keeps_body(message);
  return reader->awaits_continue && is_unwanted ? stop_early(reader) : 0;
}

static bool grow_body(ht_reader* reader, size_t needed) {
  ht_message* message = &reader->message;
  size_t room = needed < FIRST_ROOM / 2 ? FIRST_ROOM : 2 * needed;
  if (room > reader->body_limit) room = reader->body_limit;
  const size_t added = room - message->body_room;
  if (!ht_hold_request(reader->rules->budget, added)) return false;
  char* body = realloc(message->body, room);
  if (body == NULL) {
    ht_release(reader->rules->budget, added);
    return false;
  }
  message->body = body;
  message->body_room = room;
  return true;
}

static int on_body(llhttp_t* parser, const char* bytes, size_t count) {
  ht_reader* reader = parser->data;
  ht_message* message = &reader->message;
  if (count > reader->body_limit - reader->body_seen) return refuse_large_body(reader);
  reader->body_seen += count;
  if (!keeps_body(message) || count == 0) return 0;
  if (reader->body_seen > message->body_room && !grow_body(reader, reader->body_seen)) {
    refuse(reader, 503, HT_OVER_BUDGET);
    return 0;
  }
  char* place = message->body + message->body_bytes;
  if (bytes != place) memcpy(place, bytes, count);
  message->body_bytes += count;
  return 0;
}

static int on_end(llhttp_t* parser) {
  ht_reader* reader = parser->data;
  reader->progress = HT_FINISHED;
  reader->awaits_continue = false;
  return HPE_PAUSED;
}

static const llhttp_settings_t callbacks = {
    .on_message_begin = on_begin,
    .on_url = on_text,
    .on_url_complete = on_target,
    .on_header_field = on_text,
    .on_header_field_complete = on_header_name,
    .on_header_value = on_text,
    .on_header_value_complete = on_header_value,
    .on_headers_complete = on_head,
    .on_body = on_body,
    .on_message_complete = on_end,
};

void ht_begin_reading(ht_reader* reader, const ht_rules* rules) {
  memset(reader, 0, offsetof(ht_reader, field.chars));
  reader->message.route = (ht_route){.endpoint = HT_NO_ENDPOINT, .model = -1, .status = 404};
  reader->message.json_bytes = -1;
  reader->rules = rules;
  /* A new parser also forgets a wish for an upgrade, which is never granted. */
  llhttp_init(&reader->parser, HTTP_REQUEST, &callbacks);
  reader->parser.data = reader;
}

static size_t parse(ht_reader* reader, const char* bytes, size_t count) {
  const llhttp_errno_t error = llhttp_execute(&reader->parser, bytes, count);
  if (error == HPE_PAUSED) return (size_t)(llhttp_get_error_pos(&reader->parser) - bytes);
  if (error != HPE_OK && reader->progress != HT_FINISHED) {
    refuse(reader, 400, "this is not valid HTTP: %s", llhttp_get_error_reason(&reader->parser));
    stop_early(reader);
  }
  return count;
}

size_t ht_read_request(ht_reader* reader, const char* bytes, size_t count) {
  size_t taken = 0;
  if (reader->progress < HT_IN_BODY) {
    const size_t allowed = HT_MAX_HEAD - reader->head_bytes;
    taken = parse(reader, bytes, count < allowed ? count : allowed);
    reader->head_bytes += taken;
    if (reader->progress < HT_IN_BODY && reader->head_bytes == HT_MAX_HEAD) {
      refuse(reader, 431, "the headers are larger than %d bytes", HT_MAX_HEAD);
      stop_early(reader);
    }
  }
  if (reader->progress == HT_IN_BODY && taken < count)
    taken += parse(reader, bytes + taken, count - taken);
  return taken;
}

size_t ht_room_in_body(const ht_reader* reader, char** place) {
  const ht_message* message = &reader->message;
  if (message->body == NULL || (reader->parser.flags & F_CHUNKED) != 0) return 0;
  *place = message->body + message->body_bytes;
  return message->body_room - message->body_bytes;
}
