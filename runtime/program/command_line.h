/* Reads options, as --name VALUE or --name=VALUE. */
#ifndef HT_COMMAND_LINE_H
#define HT_COMMAND_LINE_H

#include <stdint.h>

#include "failure.h"

#define HT_SEE_HELP "--help lists the options"

typedef struct ht_words {
  char** next;
  char** end;
  const char* option; /* the one being read */
  char* attached;     /* the value in --option=value, or null */
} ht_words;

/* Whether the word is this option, which takes a value. One of the next four then takes that. */
bool ht_is_option(ht_words* words, char* word, const char* option);

bool ht_take_text(ht_words* words, const char** text, ht_failure* failure);
bool ht_take_integer(ht_words* words, uint64_t min, uint64_t max, uint64_t* value,
                     ht_failure* failure);
/* K, M or G may follow the number. */
bool ht_take_bytes(ht_words* words, uint64_t min, uint64_t max, uint64_t* value,
                   ht_failure* failure);
bool ht_take_seconds(ht_words* words, double* seconds, ht_failure* failure);

#endif
