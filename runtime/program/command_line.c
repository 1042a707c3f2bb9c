#include "command_line.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SECONDS = 86400 };

bool ht_is_option(ht_words* words, char* word, const char* option) {
  const size_t length = strlen(option);
  if (strncmp(word, option, length) != 0 || (word[length] != '\0' && word[length] != '='))
    return false;
  words->option = option;
  words->attached = word[length] == '=' ? word + length + 1 : NULL;
  return true;
}

bool ht_take_text(ht_words* words, const char** text, ht_failure* failure) {
  if (words->attached == NULL && words->next == words->end) {
    ht_fail(failure, HT_SEE_HELP, "%s needs a value", words->option);
    return false;
  }
  *text = words->attached != NULL ? words->attached : *words->next++;
  return true;
}

/* It stops before a digit that would overflow. */
static const char* scan_digits(const char* at, uint64_t* value) {
  for (*value = 0; *at >= '0' && *at <= '9'; ++at) {
    const unsigned digit = (unsigned)(*at - '0');
    if (*value > (UINT64_MAX - digit) / 10) break;
    *value = *value * 10 + digit;
  }
  return at;
}

/* Each of the `units` that may follow is 1024 times the one before. */
static bool take_number(ht_words* words, const char* units, uint64_t min, uint64_t max,
                        uint64_t* value, ht_failure* failure) {
  const char* text;
  if (!ht_take_text(words, &text, failure)) return false;
  uint64_t number;
  const char* end = scan_digits(text, &number);
  const char* unit = *end != '\0' ? strchr(units, *end) : NULL;
  const int shift = unit != NULL ? 10 * (int)(unit - units + 1) : 0;
  const bool is_number = end > text && end[unit != NULL] == '\0';
  *value = number << shift;
  if (is_number && number <= max >> shift && *value >= min) return true;
  return ht_fail(failure, HT_SEE_HELP, "%s takes a whole number from %llu to %llu, not '%s'",
                 words->option, (unsigned long long)min, (unsigned long long)max, text);
}

bool ht_take_integer(ht_words* words, uint64_t min, uint64_t max, uint64_t* value,
                     ht_failure* failure) {
  return take_number(words, "", min, max, value, failure);
}

bool ht_take_bytes(ht_words* words, uint64_t min, uint64_t max, uint64_t* value,
                   ht_failure* failure) {
  return take_number(words, "KMG", min, max, value, failure);
}

bool ht_take_seconds(ht_words* words, double* seconds, ht_failure* failure) {
  const char* text;
  if (!ht_take_text(words, &text, failure)) return false;
  char* end;
  *seconds = strtod(text, &end);
  if (*end == '\0' && *seconds > 0 && *seconds <= MAX_SECONDS) return true;
  return ht_fail(failure, HT_SEE_HELP, "%s takes seconds, above 0 and up to %d, not '%s'",
                 words->option, MAX_SECONDS, text);
}
