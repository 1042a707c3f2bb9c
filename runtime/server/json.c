/* jsmn only finds the tokens. It takes quadratic time over deep or stray brackets, so feed() stops
 * those first; and it lets through missing commas, "tru" and broken UTF-8, so check_value() goes
 * over the text afterwards. */
#include "json.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "decimal.h"

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include "jsmn.h"

static jsmntok_t* token_of(const ht_json* json, int value) {
  return (jsmntok_t*)json->tokens + value;
}

enum {
  MAX_DEPTH = 32,
  TENSOR_DEPTH = 3, /* within the request, its inputs, and one of them */
  SKIPPED = -1,     /* the size of an array whose elements jsmn did not see */
  QUOTED_BYTES = 60
};

int32_t ht_take_utf8(const char** at, const char* end) {
  const uint8_t* bytes = (const uint8_t*)(*at)++;
  if (bytes[0] < 0x80) return bytes[0];
  const int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
  if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || end - *at < length - 1) return HT_NOT_UTF8;
  int32_t c = bytes[0] & 0x7f >> length;
  for (int i = 1; i < length; ++i) {
    if ((bytes[i] & 0xc0) != 0x80) return HT_NOT_UTF8;
    c = c << 6 | (bytes[i] & 0x3f);
  }
  const int32_t least = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80;
  if (c < least || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff)) return HT_NOT_UTF8;
  *at += length - 1;
  return c;
}

bool ht_open_json(ht_json* json, int tokens, ht_failure* failure) {
  const size_t bytes = (size_t)tokens * sizeof(jsmntok_t);
  *json = (ht_json){.tokens = malloc(bytes), .room = tokens};
  return json->tokens != NULL || ht_fail_for_memory(failure, bytes);
}

void ht_close_json(ht_json* json) { free(json->tokens); }

typedef struct parser {
  ht_json* json;
  const char* end;
  jsmn_parser jsmn;
  const char* at; /* how far the check has come */
  int next;       /* the token that it expects there */
  ht_failure* failure;
} parser;

static bool refuse_text(const parser* p, const char* at) {
  if (at >= p->end) return ht_fail(p->failure, "", "the JSON ends too soon");
  ht_fail(p->failure, "", "the JSON is not valid at byte %td: ", at - p->json->text);
  ht_append_json(&p->failure->message, (ht_json_span){at, p->end});
  return false;
}

/* Lets jsmn go on from where it stopped. */
static bool tokenise_until(parser* p, const char* stop) {
  ht_json* json = p->json;
  const size_t bytes = (size_t)(stop - json->text);
  const int result =
      jsmn_parse(&p->jsmn, json->text, bytes, token_of(json, 0), (unsigned)json->room);
  json->count = (int)p->jsmn.toknext;
  if (result == JSMN_ERROR_NOMEM) {
    return ht_fail(p->failure, "", "the JSON has more than %d values outside its tensors' data",
                   json->room);
  }
  if (p->jsmn.pos == bytes) return true;
  return refuse_text(p,
                     result == JSMN_ERROR_PART && stop == p->end ? stop : json->text + p->jsmn.pos);
}

/* Finds the last bracket of a tensor's data without reading its numbers: it is the first one that
 * the end of the object follows, or another member. */
static const char* find_end_of_data(const char* at, const char* end) {
  for (; (at = memchr(at, ']', (size_t)(end - at))) != NULL; ++at) {
    const char* next = ht_skip_json_space(at + 1, end);
    if (next < end && *next == '}') return at;
    if (next < end && *next == ',') next = ht_skip_json_space(next + 1, end);
    if (next < end && *next == '"') return at;
  }
  return NULL;
}

static const char* find_closing_quote(const char* at, const char* end) {
  for (++at; at < end && *at != '"'; ++at) at += *at == '\\' && at + 1 < end;
  return at;
}

/* Gives jsmn all of the text but the insides of the tensors' data. */
static bool feed(parser* p) {
  ht_json* json = p->json;
  int depth = 0;
  for (const char* at = json->text; at < p->end; ++at) {
    if (*at == '"') {
      at = find_closing_quote(at, p->end);
      if (at == p->end) break;
    } else if (*at == ']' || *at == '}') {
      if (--depth < 0) return refuse_text(p, at);
    } else if (*at == '[' || *at == '{') {
      if (++depth > MAX_DEPTH)
        return ht_fail(p->failure, "", "the JSON is nested more than %d deep", MAX_DEPTH);
      if (!tokenise_until(p, at + 1)) return false;
      jsmntok_t* array = token_of(json, json->count - 1);
      if (*at != '[' || depth != TENSOR_DEPTH + 1 || !ht_json_equals(json, array->parent, "data"))
        continue;
      const char* last = find_end_of_data(at, p->end);
      if (last == NULL) return ht_fail(p->failure, "", "the JSON has \"data\" that does not end");
      array->size = SKIPPED;
      p->jsmn.pos = (unsigned)(last - json->text);
      at = last - 1;
    }
  }
  return tokenise_until(p, p->end) && (depth == 0 || refuse_text(p, p->end));
}

static bool take(parser* p, char mark) {
  p->at = ht_skip_json_space(p->at, p->end);
  if (p->at == p->end || *p->at != mark) return false;
  ++p->at;
  return true;
}

static bool check_characters(parser* p, const char* end) {
  while (p->at < end) {
    const char* at = p->at;
    if (ht_take_utf8(&at, end) < ' ') return false;
    p->at = at;
  }
  return true;
}

/* On failure, `at` is where the fault is. */
static bool check_value(parser* p) {
  const ht_json* json = p->json;
  const int value = p->next++;
  p->at = ht_skip_json_space(p->at, p->end);
  if (value >= json->count || token_of(json, value)->end < 0) return false;
  const jsmntok_t* token = token_of(json, value);
  const ht_json_span span = ht_json_text(json, value);
  if (span.begin != p->at) return false;
  if (token->type == JSMN_STRING) return check_characters(p, span.end);
  if (token->type == JSMN_PRIMITIVE || token->size == SKIPPED) {
    const bool is_valid = token->size == SKIPPED || ht_skip_number(p->at, span.end) == span.end ||
                          ht_json_spells(json, value, "true") ||
                          ht_json_spells(json, value, "false") ||
                          ht_json_spells(json, value, "null");
    if (is_valid) p->at = span.end;
    return is_valid;
  }
  const bool is_object = token->type == JSMN_OBJECT;
  const char closing = is_object ? '}' : ']';
  ++p->at;
  if (take(p, closing)) return true;
  do {
    if (is_object && !(ht_json_is(json, p->next, HT_JSON_STRING) && check_value(p) && take(p, ':')))
      return false;
    if (!check_value(p)) return false;
  } while (take(p, ','));
  return take(p, closing);
}

bool ht_parse_json(ht_json* json, const char* text, size_t bytes, ht_failure* failure) {
  if (bytes == 0) return ht_fail(failure, "", "the request has no body");
  if (bytes >= INT_MAX) return ht_fail(failure, "send binary tensors", "the JSON is over 2 GiB");
  json->text = text;
  parser p = {.json = json, .end = text + bytes, .at = text, .failure = failure};
  jsmn_init(&p.jsmn);
  if (!feed(&p)) return false;
  if (!check_value(&p)) return refuse_text(&p, p.at);
  p.at = ht_skip_json_space(p.at, p.end);
  return p.at == p.end || refuse_text(&p, p.at);
}

bool ht_json_is(const ht_json* json, int value, ht_json_kind kind) {
  const jsmntype_t types[] = {JSMN_OBJECT, JSMN_ARRAY, JSMN_STRING, JSMN_PRIMITIVE};
  return value >= 0 && value < json->count && token_of(json, value)->type == types[kind];
}

ht_json_span ht_json_text(const ht_json* json, int value) {
  const jsmntok_t* token = token_of(json, value);
  const int quote = token->type == JSMN_STRING;
  return (ht_json_span){json->text + token->start - quote, json->text + token->end + quote};
}

void ht_append_json(ht_text* text, ht_json_span span) {
  const bool is_long = span.end - span.begin > QUOTED_BYTES;
  ht_append(text, "%.*s%s", is_long ? QUOTED_BYTES : (int)(span.end - span.begin), span.begin,
            is_long ? "..." : "");
}

int ht_json_first(const ht_json* json, int array) {
  return array != HT_JSON_NONE && token_of(json, array)->size > 0 ? array + 1 : HT_JSON_NONE;
}

int ht_json_next(const ht_json* json, int element) {
  const int parent = token_of(json, element)->parent;
  for (int i = element + 1; i < json->count && token_of(json, i)->parent >= parent; ++i) {
    if (token_of(json, i)->parent == parent) return i;
  }
  return HT_JSON_NONE;
}

int ht_json_member(const ht_json* json, int object, const char* name) {
  if (!ht_json_is(json, object, HT_JSON_OBJECT)) return HT_JSON_NONE;
  int found = HT_JSON_NONE;
  for (int key = ht_json_first(json, object); key != HT_JSON_NONE; key = ht_json_next(json, key)) {
    if (ht_json_equals(json, key, name)) found = key + 1;
  }
  return ht_json_spells(json, found, "null") ? HT_JSON_NONE : found;
}

static int32_t take_hexadecimal(const char** at) {
  int32_t unit = 0;
  for (int i = 0; i < 4; ++i, ++*at) unit = unit << 4 | ((**at & 0xf) + (**at > '9' ? 9 : 0));
  return unit;
}

/* jsmn has checked the form of the escapes. */
static int32_t take_character(const char** at, const char* end) {
  if (**at != '\\') return ht_take_utf8(at, end);
  const char letter = (*at)[1];
  *at += 2;
  if (letter != 'u') {
    const char *letters = "bfnrt", *found = strchr(letters, letter);
    return found != NULL ? "\b\f\n\r\t"[found - letters] : letter;
  }
  const int32_t first = take_hexadecimal(at);
  if (first >> 10 != 0xd800 >> 10 || end - *at < 6 || memcmp(*at, "\\u", 2) != 0) return first;
  *at += 2;
  const int32_t second = take_hexadecimal(at);
  return second >> 10 == 0xdc00 >> 10 ? 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff))
                                      : first;
}

bool ht_json_equals(const ht_json* json, int value, const char* text) {
  if (!ht_json_is(json, value, HT_JSON_STRING)) return false;
  const char* at = json->text + token_of(json, value)->start;
  const char* end = json->text + token_of(json, value)->end;
  if (*at != *text && *at != '\\' && *text > 0 && *text < 0x7f) return false;
  const char* text_end = text + strlen(text);
  while (at < end && text < text_end) {
    /* A name that is not UTF-8 goes by what the metadata calls it. */
    const int32_t wanted = ht_take_utf8(&text, text_end);
    if (take_character(&at, end) != (wanted == HT_NOT_UTF8 ? 0xfffd : wanted)) return false;
  }
  return at == end && text == text_end;
}

bool ht_json_spells(const ht_json* json, int value, const char* text) {
  if (value == HT_JSON_NONE) return false;
  const ht_json_span span = ht_json_text(json, value);
  const size_t length = strlen(text);
  return (size_t)(span.end - span.begin) == length && memcmp(span.begin, text, length) == 0;
}

bool ht_json_unsigned(const ht_json* json, int value, uint64_t* number) {
  if (!ht_json_is(json, value, HT_JSON_WORD)) return false;
  const ht_json_span span = ht_json_text(json, value);
  bool is_negative;
  return ht_scan_integer(span.begin, span.end, &is_negative, number) == span.end && !is_negative;
}
