#include "program.h"

#include "describe.h"
#include "hardtack_pool.h"
#include "inputs.h"
#include "outputs.h"
#include "session.h"
#include "stream.h"
#include "timing.h"
#include "weights.h"

static bool time_and_save(ht_session* session, const hardtack_tensor* outputs,
                          const ht_options* options, ht_failure* failure) {
  if (options->seconds > 0 && !ht_time_session(session, options->seconds, options->layers, failure))
    return false;
  return options->output == NULL || ht_save_outputs(session->model, outputs, options, failure);
}

static bool run_without_state(ht_session* session, const ht_options* options, ht_failure* failure) {
  bool done = ht_prepare_session(session, failure);
  for (uint64_t i = 0; done && i < options->repeat; ++i) done = ht_run_session(session, failure);
  return done && time_and_save(session, session->outputs, options, failure);
}

static bool run_with_state(ht_session* session, const ht_options* options, ht_failure* failure) {
  ht_stream stream;
  const bool done = ht_run_stream(&stream, session, options->repeat, failure) &&
                    time_and_save(session, stream.outputs, options, failure);
  ht_close_stream(&stream);
  return done;
}

static bool run(const hardtack_model* model, const ht_options* options, ht_failure* failure) {
  if (options->output != NULL && !ht_check_output_path(model, options->output, failure))
    return false;
  if (options->layers && ht_is_for_gpu(model))
    return ht_fail(failure, "use Nsight Systems", "--layers cannot time the steps on a GPU");
  ht_session session;
  const bool is_open =
      ht_open_session(&session, model, failure) && ht_attach_gpu(&session, failure);
  session.context.threads = options->threads;
  session.context.seed = options->seed;
  const bool done = is_open && ht_load_inputs(model, options, session.inputs, failure) &&
                    ht_start_threads(&session.context, failure) &&
                    (model->state_count > 0 ? run_with_state(&session, options, failure)
                                            : run_without_state(&session, options, failure));
  hardtack_pool_destroy(session.context.pool);
  ht_close_session(&session);
  return done;
}

static bool load_and_run(hardtack_model model, const ht_options* options, ht_failure* failure) {
  if (!ht_load_weights(&model, options->weights, failure)) return false;
  const bool done = run(&model, options, failure);
  ht_unload_weights(&model);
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
                      : load_and_run(*model, &options, failure);
}

static void report(const char* title, const ht_text* text) {
  if (text->chars[0] == '\0') return;
  fprintf(stderr, "%s: ", title);
  ht_print_escaped(stderr, text->chars);
  fprintf(stderr, "\n");
}

int ht_conclude(bool is_done, ht_failure* failure) {
  if (is_done) {
    if (fflush(stdout) == 0) return 0;
    ht_fail(failure, "", "cannot write to standard output");
    failure->status = HT_EXIT_ENVIRONMENT;
  }
  report("error", &failure->message);
  report("hint", &failure->hint);
  return failure->status;
}

int ht_refuse_cpu(const char* needed) {
  ht_failure failure;
  return ht_conclude(ht_fail_for_cpu(&failure, needed), &failure);
}

int ht_program_main(const hardtack_model* model, int argc, char** argv) {
  ht_failure failure;
  return ht_conclude(obey(model, argc, argv, &failure), &failure);
}
