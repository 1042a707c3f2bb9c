/* The secret that clients show as `Authorization: Bearer TOKEN`. */
#ifndef HT_TOKEN_H
#define HT_TOKEN_H

#include "failure.h"

enum { HT_MAX_TOKEN = 2000 };

typedef struct ht_token {
  size_t length; /* 0 if none is asked for */
  char chars[HT_MAX_TOKEN];
} ht_token;

/* White space around the token is left out. */
bool ht_load_token(const char* path, ht_token* token, ht_failure* failure);

/* The time that this takes depends only on the length of what was shown. */
bool ht_is_token(const ht_token* token, const char* shown, size_t length);

#endif
