/* The server's command line. */
#ifndef HT_SETTINGS_H
#define HT_SETTINGS_H

#include "failure.h"
#include "hardtack.h"

typedef struct ht_settings {
  const char* host;
  size_t port;
  size_t workers; /* 0 if it is left to the number of cores */
  size_t threads;
  size_t queue;
  size_t max_body;
  size_t max_buffered;
  size_t max_run_memory;
  size_t max_connections;
  double timeout;
  double drain;
  const char* token_file; /* or null */
  const char* weights;    /* or null */
  bool info;
  bool help;
} ht_settings;

bool ht_parse_settings(char** first, char** end, ht_settings* settings, ht_failure* failure);

void ht_print_server_help(const hardtack_model* const* models, int count);

#endif
