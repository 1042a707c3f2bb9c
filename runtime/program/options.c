#include "options.h"

#include <stdio.h>
#include <string.h>

#include "command_line.h"
#include "sizes.h"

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

static bool is_like_option(const char* word) { return word[0] == '-' && word[1] != '\0'; }

static bool take_inputs(ht_words* words, ht_options* options, ht_failure* failure) {
  const int before = options->input_count;
  if (words->attached != NULL) options->inputs[options->input_count++] = words->attached;
  while (words->next < words->end && !is_like_option(*words->next)) {
    options->inputs[options->input_count++] = *words->next++;
  }
  return options->input_count > before ||
         ht_fail(failure, HT_SEE_HELP, "%s needs a file", words->option);
}

static bool take_option(ht_words* words, ht_options* options, ht_failure* failure) {
  char* word = *words->next++;
  if (ht_is_option(words, word, "-i") || ht_is_option(words, word, "--input"))
    return take_inputs(words, options, failure);
  if (ht_is_option(words, word, "-o") || ht_is_option(words, word, "--output"))
    return ht_take_text(words, &options->output, failure);
  if (ht_is_option(words, word, "--resume")) return ht_take_text(words, &options->resume, failure);
  if (ht_is_option(words, word, "--weights"))
    return ht_take_text(words, &options->weights, failure);
  if (ht_is_option(words, word, "--threads")) {
    uint64_t threads = 1;
    const bool taken = ht_take_integer(words, 1, HT_MAX_THREADS, &threads, failure);
    options->threads = (int)threads;
    return taken;
  }
  if (ht_is_option(words, word, "--repeat"))
    return ht_take_integer(words, 1, UINT64_MAX, &options->repeat, failure);
  if (ht_is_option(words, word, "--seed"))
    return ht_take_integer(words, 0, UINT64_MAX, &options->seed, failure);
  if (ht_is_option(words, word, "--time"))
    return ht_take_seconds(words, &options->seconds, failure);
  if (strcmp(word, "--layers") == 0) {
    options->layers = true;
  } else if (strcmp(word, "--packed") == 0) {
    options->packed = true;
  } else if (strcmp(word, "--info") == 0) {
    options->info = true;
  } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
    options->help = true;
  } else if (is_like_option(word)) {
    return ht_fail(failure, HT_SEE_HELP, "there is no option %s", word);
  } else {
    return ht_fail(failure, "put -i before the inputs, and -o before the output",
                   "'%s' follows no option", word);
  }
  return true;
}

bool ht_parse_options(int argc, char** argv, ht_options* options, ht_failure* failure) {
  *options = (ht_options){.inputs = argv, .threads = 1, .repeat = 1};
  ht_words words = {.next = argv + 1, .end = argv + argc};
  while (words.next < words.end) {
    if (!take_option(&words, options, failure)) return false;
  }
  if (options->help || options->info || options->seconds > 0) return true;
  if (options->layers) return ht_fail(failure, "add --time 1", "--layers needs --time");
  return options->output != NULL ||
         ht_fail(
             failure,
             "run it with -i INPUT... -o OUTPUT; --info lists the inputs, and --help the options",
             "no output file is given");
}
