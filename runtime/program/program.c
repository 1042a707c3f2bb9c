#include "program.h"

#include "describe.h"
#include "outputs.h"
#include "session.h"
#include "timing.h"

static bool run(const hardtack_model* model, const ht_options* options, ht_failure* failure) {
  if (options->output != NULL && !ht_check_output_path(model, options->output, failure))
    return false;
  ht_session session;
  bool done = ht_open_session(&session, model, options, failure);
  for (uint64_t i = 0; done && i < options->repeat; ++i) done = ht_run_session(&session, failure);
  if (done && options->seconds > 0)
    done = ht_time_session(&session, options->seconds, options->layers, failure);
  if (done && options->output != NULL)
    done = ht_save_outputs(model, session.outputs, options, failure);
  ht_close_session(&session);
  return done;
}

static bool obey(const hardtack_model* model, int argc, char** argv, ht_failure* failure) {
  ht_options options;
  if (!ht_parse_options(argc, argv, &options, failure)) return false;
  if (options.help) {
    ht_print_help(model->name);
    return true;
  }
  return options.info ? ht_print_info(model, options.threads, failure)
                      : run(model, &options, failure);
}

static void report(const char* title, const ht_text* text) {
  if (text->chars[0] == '\0') return;
  fprintf(stderr, "%s: ", title);
  ht_print_escaped(stderr, text->chars);
  fprintf(stderr, "\n");
}

int ht_program_main(const hardtack_model* model, int argc, char** argv) {
  ht_failure failure;
  if (obey(model, argc, argv, &failure)) {
    if (fflush(stdout) == 0) return 0;
    ht_fail(&failure, "", "cannot write to standard output");
    failure.status = HT_EXIT_ENVIRONMENT;
  }
  report("error", &failure.message);
  report("hint", &failure.hint);
  return failure.status;
}
