#include "reply.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decimal.h"
#include "json.h"

enum { FIRST_ROOM = 512 };

char* ht_reserve_reply(ht_reply* reply, size_t bytes) {
  if (reply->state != HT_REPLY_WHOLE) return NULL;
  if (reply->bytes != NULL && bytes <= reply->room - reply->count)
    return reply->bytes + reply->count;
  const size_t limit = reply->limit > 0 && reply->limit < PTRDIFF_MAX ? reply->limit : PTRDIFF_MAX;
  if (bytes > limit - reply->count) {
    reply->state = HT_REPLY_OVER_LIMIT;
    return NULL;
  }
  size_t room = reply->room > 0 ? reply->room + reply->room / 2 : FIRST_ROOM;
  if (room < reply->count + bytes) room = reply->count + bytes;
  if (room > limit) room = limit;
  char* grown = realloc(reply->bytes, room);
  if (grown == NULL) {
    reply->state = HT_REPLY_OUT_OF_MEMORY;
    return NULL;
  }
  reply->bytes = grown;
  reply->room = room;
  return grown + reply->count;
}

void ht_reply_bytes(ht_reply* reply, const void* bytes, size_t count) {
  char* at = count > 0 ? ht_reserve_reply(reply, count) : NULL;
  if (at == NULL) return;
  memcpy(at, bytes, count);
  reply->count += count;
}

void ht_reply_text(ht_reply* reply, const char* text) { ht_reply_bytes(reply, text, strlen(text)); }

void ht_reply_integer(ht_reply* reply, int64_t value) {
  char text[HT_NUMBER_ROOM];
  ht_reply_bytes(reply, text, (size_t)(ht_print_signed(text, value) - text));
}

void ht_reply_format(ht_reply* reply, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t count = (size_t)vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char* at = ht_reserve_reply(reply, count + 1);
  if (at == NULL) return;
  va_start(arguments, format);
  vsnprintf(at, count + 1, format, arguments);
  va_end(arguments);
  reply->count += count;
}

void ht_reply_string(ht_reply* reply, const char* text) {
  const char* end = text + strlen(text);
  ht_reply_text(reply, "\"");
  while (text < end) {
    const char* start = text;
    const int32_t c = ht_take_utf8(&text, end);
    if (c == HT_NOT_UTF8) {
      ht_reply_text(reply, "\\ufffd");
    } else if (c < ' ' || c == 0x7f) {
      ht_reply_format(reply, "\\u%04x", (unsigned)c);
    } else {
      if (c == '"' || c == '\\') ht_reply_text(reply, "\\");
      ht_reply_bytes(reply, start, (size_t)(text - start));
    }
  }
  ht_reply_text(reply, "\"");
}

ht_response ht_finish_reply(ht_reply* reply, int status, const char* content_type) {
  if (reply->state == HT_REPLY_WHOLE)
    return (ht_response){status, content_type, -1, reply->bytes, reply->count};
  free(reply->bytes);
  return (ht_response){503, HT_JSON_TYPE, -1, NULL, 0};
}

ht_response ht_error_response(int status, const char* message) {
  ht_reply reply = {0};
  ht_reply_text(&reply, "{\"error\":");
  ht_reply_string(&reply, message);
  ht_reply_text(&reply, "}");
  return ht_finish_reply(&reply, status, HT_JSON_TYPE);
}
