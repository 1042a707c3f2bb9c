#include "settings.h"

#include <stdio.h>
#include <string.h>

#include "command_line.h"
#include "defaults.h"
#include "sizes.h"

enum { MAX_CLIENTS = 1000000 };

void ht_print_server_help(const hardtack_model* const* models, int count) {
  const char* name = models[0]->name;
  printf("Serves ");
  for (int i = 0; i < count; ++i) printf("%s%s", i > 0 ? ", " : "", models[i]->name);
  printf(
      " over HTTP, with the Open Inference Protocol (KServe v2).\n\n"
      "usage: %s-server [options]\n"
      "       %s-server run [--model NAME] -i INPUT... -o OUTPUT   run a model once, on files\n"
      "       %s-server health [--host ADDRESS] [--port N]         exit with 0 if it is ready\n\n"
      "  --host ADDRESS        an IP address or localhost (default: 127.0.0.1);\n"
      "                        0.0.0.0 or :: lets other machines in\n"
      "  --port N              0 picks a free one (default: 8000)\n"
      "  --token-file FILE     ask for the bearer token in this file, except for health\n"
      "  --weights FILE        the weights, if they were built with --separate-weights\n"
      "  --workers N           requests that run at once (default: cores / threads)\n"
      "  --threads N           threads of each run (default: 1)\n"
      "  --queue N             requests that may wait for a worker (default: 256)\n"
      "  --max-body BYTES      of one request; K, M or G may follow (default: 64M)\n"
      "  --max-buffered BYTES  of all requests and responses (default: 4 bodies, at least 16M)\n"
      "  --max-run-memory BYTES\n"
      "                        of one run, where the model's sizes have no bounds (default: 1G)\n"
      "  --max-connections N   (default: 1000)\n"
      "  --timeout SECONDS     to send a request, to read a response, or to idle (default: 60)\n"
      "  --drain SECONDS       to finish requests after SIGTERM or SIGINT (default: 25)\n"
      "  --info                describe the models, their inputs and their outputs\n"
      "  -h, --help            show this\n\n"
      "example:\n"
      "  %s-server --port 8000 &\n"
      "  curl localhost:8000/v2/models/%s\n",
      name, name, name, name, name);
}

/* An option that takes a value. One of the four places is set. */
typedef struct option {
  const char* name;
  const char** text;
  size_t* count;
  size_t* bytes;
  double* seconds;
  size_t min, max;
} option;

static bool take_value(ht_words* words, const option* given, ht_failure* failure) {
  if (given->text != NULL) return ht_take_text(words, given->text, failure);
  if (given->seconds != NULL) return ht_take_seconds(words, given->seconds, failure);
  uint64_t number = 0;
  const bool is_taken = given->bytes != NULL
                            ? ht_take_bytes(words, given->min, given->max, &number, failure)
                            : ht_take_integer(words, given->min, given->max, &number, failure);
  *(given->bytes != NULL ? given->bytes : given->count) = (size_t)number;
  return is_taken;
}

static bool take_option(ht_words* words, ht_settings* settings, ht_failure* failure) {
  const option options[] = {
      {"--host", .text = &settings->host},
      {"--port", .count = &settings->port, .max = UINT16_MAX},
      {"--token-file", .text = &settings->token_file},
      {"--weights", .text = &settings->weights},
      {"--workers", .count = &settings->workers, .min = 1, .max = HT_MAX_THREADS},
      {"--threads", .count = &settings->threads, .min = 1, .max = HT_MAX_THREADS},
      {"--queue", .count = &settings->queue, .max = MAX_CLIENTS},
      {"--max-body", .bytes = &settings->max_body, .min = 1, .max = INT32_MAX},
      {"--max-buffered", .bytes = &settings->max_buffered, .min = 1, .max = PTRDIFF_MAX},
      {"--max-run-memory", .bytes = &settings->max_run_memory, .min = 1, .max = PTRDIFF_MAX},
      {"--max-connections", .count = &settings->max_connections, .min = 1, .max = MAX_CLIENTS},
      {"--timeout", .seconds = &settings->timeout},
      {"--drain", .seconds = &settings->drain},
  };
  char* word = *words->next++;
  for (size_t i = 0; i < sizeof options / sizeof *options; ++i) {
    if (ht_is_option(words, word, options[i].name)) return take_value(words, &options[i], failure);
  }
  if (strcmp(word, "--info") == 0) {
    settings->info = true;
  } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
    settings->help = true;
  } else {
    return ht_fail(failure, HT_SEE_HELP, "there is no %s %s", *word == '-' ? "option" : "command",
                   word);
  }
  return true;
}

static size_t usual_buffered(size_t max_body) {
  if (max_body > PTRDIFF_MAX / HT_BUFFERED_BODIES) return PTRDIFF_MAX;
  const size_t bodies = HT_BUFFERED_BODIES * max_body;
  return bodies > HT_LEAST_BUFFERED_BYTES ? bodies : HT_LEAST_BUFFERED_BYTES;
}

bool ht_parse_settings(char** first, char** end, ht_settings* settings, ht_failure* failure) {
  *settings = (ht_settings){.host = "127.0.0.1",
                            .port = 8000,
                            .threads = 1,
                            .queue = 256,
                            .max_body = HT_DEFAULT_BODY_BYTES,
                            .max_run_memory = HT_DEFAULT_RUN_BYTES,
                            .max_connections = HT_DEFAULT_CONNECTIONS,
                            .timeout = 60,
                            .drain = 25};
  ht_words words = {.next = first, .end = end};
  while (words.next < words.end) {
    if (!take_option(&words, settings, failure)) return false;
  }
  if (settings->max_buffered == 0) settings->max_buffered = usual_buffered(settings->max_body);
  return settings->max_buffered >= settings->max_body ||
         ht_fail(failure, "raise it, or lower --max-body",
                 "--max-buffered is %zu bytes, too few for one body of %zu", settings->max_buffered,
                 settings->max_body);
}
