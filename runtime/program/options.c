#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 1024, MAX_SECONDS = 86400 };

static const char see_help[] = "--help lists the options";

void ht_print_help(const char* name) {
  printf(
      "Runs the model %s, which hardtack compiled into this program.\n\n"
      "usage: %s -i INPUT... -o OUTPUT [options]\n\n"
      "  -i INPUT...     an .npz keyed by input name, or [name=]FILE.npy;\n"
      "                  files without a name go to the remaining inputs, in order\n"
      "  -o OUTPUT       an .npz keyed by output name, or a .npy if there is one output\n"
      "  --weights FILE  the weights, if it was built with --separate-weights\n"
      "  --threads N     use N threads (default: 1); the results are the same\n"
      "  --repeat N      run the whole model N times\n"
      "  --resume FILE   take the state from the .npz that an earlier run wrote\n"
      "  --seed N        the seed of random operators (default: 0)\n"
      "  --time SECONDS  time the model for about this long, and print JSON; -o is then optional\n"
      "  --layers        with --time, also time each step\n"
      "  --packed        read and write a sequence or an optional as its two tensors in C\n"
      "  --info          describe the model, its inputs and its outputs\n"
      "  -h, --help      show this\n\n"
      "examples:\n"
      "  %s -i x.npy -o y.npy\n"
      "  %s -i inputs.npz -o outputs.npz --threads 4\n",
      name, name, name, name);
}

typedef struct arguments {
  char** next;
  char** end;
  const char* option; /* the one being read */
  char* attached;     /* the value in --option=value, or null */
} arguments;

static bool is_option(const char* word) { return word[0] == '-' && word[1] != '\0'; }

static bool matches(arguments* args, char* word, const char* option) {
  const size_t length = strlen(option);
  if (strncmp(word, option, length) != 0 || (word[length] != '\0' && word[length] != '='))
    return false;
  args->option = option;
  args->attached = word[length] == '=' ? word + length + 1 : NULL;
  return true;
}

static char* take_value(arguments* args, ht_failure* failure) {
  if (args->attached != NULL) return args->attached;
  if (args->next < args->end) return *args->next++;
  ht_fail(failure, see_help, "%s needs a value", args->option);
  return NULL;
}

static bool take_integer(arguments* args, uint64_t min, uint64_t max, uint64_t* value,
                         ht_failure* failure) {
  const char* text = take_value(args, failure);
  if (text == NULL) return false;
  const char* at = text;
  for (*value = 0; *at >= '0' && *at <= '9' && *value <= (max - (unsigned)(*at - '0')) / 10; ++at) {
    *value = *value * 10 + (unsigned)(*at - '0');
  }
  if (at > text && *at == '\0' && *value >= min) return true;
  return ht_fail(failure, see_help, "%s takes a whole number from %llu to %llu, not '%s'",
                 args->option, (unsigned long long)min, (unsigned long long)max, text);
}

static bool take_seconds(arguments* args, double* seconds, ht_failure* failure) {
  const char* text = take_value(args, failure);
  if (text == NULL) return false;
  char* end;
  *seconds = strtod(text, &end);
  if (*end == '\0' && *seconds > 0 && *seconds <= MAX_SECONDS) return true;
  return ht_fail(failure, see_help, "%s takes seconds, above 0 and up to %d, not '%s'",
                 args->option, MAX_SECONDS, text);
}

static bool take_inputs(arguments* args, ht_options* options, ht_failure* failure) {
  const int before = options->input_count;
  if (args->attached != NULL) options->inputs[options->input_count++] = args->attached;
  while (args->next < args->end && !is_option(*args->next)) {
    options->inputs[options->input_count++] = *args->next++;
  }
  return options->input_count > before ||
         ht_fail(failure, see_help, "%s needs a file", args->option);
}

static bool take_option(arguments* args, ht_options* options, ht_failure* failure) {
  char* word = *args->next++;
  if (matches(args, word, "-i") || matches(args, word, "--input"))
    return take_inputs(args, options, failure);
  if (matches(args, word, "-o") || matches(args, word, "--output")) {
    options->output = take_value(args, failure);
    return options->output != NULL;
  }
  if (matches(args, word, "--resume")) {
    options->resume = take_value(args, failure);
    return options->resume != NULL;
  }
  if (matches(args, word, "--weights")) {
    options->weights = take_value(args, failure);
    return options->weights != NULL;
  }
  if (matches(args, word, "--threads")) {
    uint64_t threads = 1;
    const bool taken = take_integer(args, 1, MAX_THREADS, &threads, failure);
    options->threads = (int)threads;
    return taken;
  }
  if (matches(args, word, "--repeat"))
    return take_integer(args, 1, UINT64_MAX, &options->repeat, failure);
  if (matches(args, word, "--seed"))
    return take_integer(args, 0, UINT64_MAX, &options->seed, failure);
  if (matches(args, word, "--time")) return take_seconds(args, &options->seconds, failure);
  if (strcmp(word, "--layers") == 0) {
    options->layers = true;
  } else if (strcmp(word, "--packed") == 0) {
    options->packed = true;
  } else if (strcmp(word, "--info") == 0) {
    options->info = true;
  } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
    options->help = true;
  } else if (is_option(word)) {
    return ht_fail(failure, see_help, "there is no option %s", word);
  } else {
    return ht_fail(failure, "put -i before the inputs, and -o before the output",
                   "'%s' follows no option", word);
  }
  return true;
}

bool ht_parse_options(int argc, char** argv, ht_options* options, ht_failure* failure) {
  *options = (ht_options){.inputs = argv, .threads = 1, .repeat = 1};
  arguments args = {.next = argv + 1, .end = argv + argc};
  while (args.next < args.end) {
    if (!take_option(&args, options, failure)) return false;
  }
  if (options->help || options->info || options->seconds > 0) return true;
  if (options->layers) return ht_fail(failure, "add --time 1", "--layers needs --time");
  return options->output != NULL ||
         ht_fail(
             failure,
             "run it with -i INPUT... -o OUTPUT; --info lists the inputs, and --help the options",
             "no output file is given");
}
