#include "token.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static int skip_spaces(FILE* file, int next) {
  while (isspace(next)) next = getc(file);
  return next;
}

static bool read_only_word(FILE* file, ht_token* token) {
  int next = skip_spaces(file, ' ');
  for (; isgraph(next) && token->length < HT_MAX_TOKEN; next = getc(file))
    token->chars[token->length++] = (char)next;
  return token->length > 0 && skip_spaces(file, next) == EOF;
}

bool ht_load_token(const char* path, ht_token* token, ht_failure* failure) {
  static const char hint[] = "make one with: openssl rand -hex 32 >FILE";
  *token = (ht_token){0};
  FILE* file = fopen(path, "r");
  const bool is_word = file != NULL && read_only_word(file, token);
  const int error = file == NULL || ferror(file) ? errno : 0;
  if (file != NULL) fclose(file);
  if (error != 0)
    return ht_fail(failure, hint, "cannot read the token in %s: %s", path, strerror(error));
  return is_word || ht_fail(failure, hint, "%s must hold one word of 1 to %d ASCII characters",
                            path, HT_MAX_TOKEN);
}

bool ht_is_token(const ht_token* token, const char* shown, size_t length) {
  if (length > HT_MAX_TOKEN) return false;
  /* Being volatile keeps the compiler from stopping at the first difference. */
  volatile size_t difference = length ^ token->length;
  for (size_t i = 0; i < length; ++i) difference |= (unsigned char)(shown[i] ^ token->chars[i]);
  return difference == 0;
}
