/* Reads the JSON of a request, with jsmn. */
#ifndef HT_JSON_H
#define HT_JSON_H

#include <stdint.h>

#include "failure.h"

/* Its tokens are allocated once, and limit how many values a text may have. A tensor's "data" is
 * one token however large it is: it is left unchecked, for tensor_text.h to read. */
typedef struct ht_json {
  const char* text;
  void* tokens; /* jsmn's */
  int count;
  int room;
} ht_json;

/* A value is the place of its token. */
enum { HT_JSON_ROOT = 0, HT_JSON_NONE = -1 };

typedef enum ht_json_kind {
  HT_JSON_OBJECT,
  HT_JSON_ARRAY,
  HT_JSON_STRING,
  HT_JSON_WORD
} ht_json_kind;

typedef struct ht_json_span {
  const char* begin;
  const char* end;
} ht_json_span;

bool ht_open_json(ht_json* json, int tokens, ht_failure* failure);
void ht_close_json(ht_json* json);

/* The text must outlive the use of its values. */
bool ht_parse_json(ht_json* json, const char* text, size_t bytes, ht_failure* failure);

/* These accept HT_JSON_NONE, which has no kind, no members and no elements. */
bool ht_json_is(const ht_json* json, int value, ht_json_kind kind);
/* The last member of this name. One that is null counts as none. */
int ht_json_member(const ht_json* json, int object, const char* name);
int ht_json_first(const ht_json* json, int array);
/* Whether it is a string of this text, once its escapes are undone. */
bool ht_json_equals(const ht_json* json, int value, const char* text);
/* Whether it is written exactly so, as in "true". */
bool ht_json_spells(const ht_json* json, int value, const char* text);
bool ht_json_unsigned(const ht_json* json, int value, uint64_t* number);

int ht_json_next(const ht_json* json, int element);
/* A value as it is written, with its quotes or brackets. */
ht_json_span ht_json_text(const ht_json* json, int value);
/* Appends the start of a value, for a message. */
void ht_append_json(ht_text* text, ht_json_span span);

static inline const char* ht_skip_json_space(const char* at, const char* end) {
  while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) ++at;
  return at;
}

enum { HT_NOT_UTF8 = -1 };

/* Takes one character, or else one byte. */
int32_t ht_take_utf8(const char** at, const char* end);

#endif
