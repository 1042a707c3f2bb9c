/* A small map from text to text. */
#ifndef ORT_PAIRS_H
#define ORT_PAIRS_H

#include "calls.h"

/* It is empty when zeroed. */
struct OrtKeyValuePairs {
  char** keys;
  char** values;
  size_t count;
};

/* Copies both texts, and replaces the value that the key had. */
OrtStatus* ort_set_pair(OrtKeyValuePairs* pairs, const char* key, const char* value);
OrtStatus* ort_set_pairs(OrtKeyValuePairs* pairs, const OrtKeyValuePairs* added);
void ort_clear_pairs(OrtKeyValuePairs* pairs);

/* The place of `text` among `texts`, or `count` if it is not there. */
size_t ort_find_text(const char* const* texts, size_t count, const char* text);

#endif
