#include "pairs.h"

#include <stdlib.h>
#include <string.h>

#include "status.h"

size_t ort_find_text(const char* const* texts, size_t count, const char* text) {
  size_t place = 0;
  while (place < count && strcmp(texts[place], text) != 0) ++place;
  return place;
}

static size_t find_key(const OrtKeyValuePairs* pairs, const char* key) {
  return ort_find_text((const char* const*)pairs->keys, pairs->count, key);
}

static bool make_room(char*** texts, size_t count) {
  char** larger = realloc(*texts, count * sizeof *larger);
  if (larger != NULL) *texts = larger;
  return larger != NULL;
}

OrtStatus* ort_set_pair(OrtKeyValuePairs* pairs, const char* key, const char* value) {
  char* own_key = strdup(key);
  char* own_value = strdup(value);
  if (own_key == NULL || own_value == NULL || !make_room(&pairs->keys, pairs->count + 1) ||
      !make_room(&pairs->values, pairs->count + 1)) {
    free(own_key);
    free(own_value);
    return ort_out_of_memory();
  }
  ort_RemoveKeyValuePair(pairs, own_key);
  pairs->keys[pairs->count] = own_key;
  pairs->values[pairs->count++] = own_value;
  return NULL;
}

OrtStatus* ort_set_pairs(OrtKeyValuePairs* pairs, const OrtKeyValuePairs* added) {
  for (size_t i = 0; i < added->count; ++i) {
    ORT_TRY(ort_set_pair(pairs, added->keys[i], added->values[i]));
  }
  return NULL;
}

void ort_clear_pairs(OrtKeyValuePairs* pairs) {
  for (size_t i = 0; i < pairs->count; ++i) {
    free(pairs->keys[i]);
    free(pairs->values[i]);
  }
  free(pairs->keys);
  free(pairs->values);
  *pairs = (OrtKeyValuePairs){NULL, NULL, 0};
}

void ort_CreateKeyValuePairs(OrtKeyValuePairs** out) { *out = calloc(1, sizeof **out); }

void ort_AddKeyValuePair(OrtKeyValuePairs* pairs, const char* key, const char* value) {
  if (key != NULL && value != NULL) ort_ReleaseStatus(ort_set_pair(pairs, key, value));
}

const char* ort_GetKeyValue(const OrtKeyValuePairs* pairs, const char* key) {
  const size_t place = find_key(pairs, key);
  return place < pairs->count ? pairs->values[place] : NULL;
}

void ort_GetKeyValuePairs(const OrtKeyValuePairs* pairs, const char* const** keys,
                          const char* const** values, size_t* count) {
  *keys = (const char* const*)pairs->keys;
  *values = (const char* const*)pairs->values;
  *count = pairs->count;
}

void ort_RemoveKeyValuePair(OrtKeyValuePairs* pairs, const char* key) {
  const size_t place = find_key(pairs, key);
  if (place == pairs->count) return;
  free(pairs->keys[place]);
  free(pairs->values[place]);
  --pairs->count;
  pairs->keys[place] = pairs->keys[pairs->count];
  pairs->values[place] = pairs->values[pairs->count];
}

void ort_ReleaseKeyValuePairs(OrtKeyValuePairs* pairs) {
  if (pairs != NULL) ort_clear_pairs(pairs);
  free(pairs);
}
