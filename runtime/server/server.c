#include "server.h"

#include <stdlib.h>
#include <string.h>

#include "cores.h"
#include "describe.h"
#include "health.h"
#include "loop.h"
#include "program.h"
#include "settings.h"
#include "weights.h"

typedef struct model_list {
  const hardtack_model** each;
  int count;
} model_list;

/* Removes --model NAME from the arguments, and gives the last such name, or null. */
static const char* take_model_name(int* argc, char** argv) {
  static const char attached[] = "--model=";
  const char* name = NULL;
  int kept = 1;
  for (int i = 1; i < *argc; ++i) {
    if (strcmp(argv[i], "--model") == 0) {
      name = i + 1 < *argc ? argv[++i] : "";
    } else if (strncmp(argv[i], attached, strlen(attached)) == 0) {
      name = argv[i] + strlen(attached);
    } else {
      argv[kept++] = argv[i];
    }
  }
  *argc = kept;
  return name;
}

static int run(model_list models, int argc, char** argv) {
  const char* name = take_model_name(&argc, argv);
  for (int i = 0; i < models.count; ++i) {
    if (name == NULL ? models.count == 1 : strcmp(name, models.each[i]->name) == 0)
      return ht_program_main(models.each[i], argc, argv);
  }
  ht_failure failure;
  if (name == NULL) {
    ht_fail(&failure, "", "this server holds %d models", models.count);
  } else {
    ht_fail(&failure, "", "there is no model '%s'", name);
  }
  for (int i = 0; i < models.count; ++i)
    ht_append(&failure.hint, "%s --model %s", i == 0 ? "give" : " or", models.each[i]->name);
  return ht_conclude(false, &failure);
}

static bool print_info(model_list models, int threads, ht_failure* failure) {
  for (int i = 0; i < models.count; ++i) {
    if (i > 0) printf("\n");
    if (!ht_print_info(models.each[i], threads, failure)) return false;
  }
  return true;
}

static bool serve_loaded(model_list models, ht_settings* settings, ht_failure* failure) {
  if (settings->workers == 0) {
    const size_t cores = ht_usable_cores();
    settings->workers = cores > settings->threads ? cores / settings->threads : 1;
  }
  ht_token token = {0};
  if (settings->token_file != NULL && !ht_load_token(settings->token_file, &token, failure))
    return false;
  ht_service* service = ht_open_service(models.each, models.count, failure);
  if (service == NULL) return false;
  ht_limit_run_memory(service, settings->max_run_memory);
  const bool served = ht_serve(service, &token, settings, failure);
  ht_close_service(service);
  return served;
}

static bool serve(model_list models, ht_settings* settings, ht_failure* failure) {
  hardtack_model* copies = calloc((size_t)models.count, sizeof *copies);
  if (copies == NULL) return ht_fail_for_memory(failure, sizeof *copies);
  int loaded = 0;
  for (; loaded < models.count; ++loaded) {
    copies[loaded] = *models.each[loaded];
    models.each[loaded] = &copies[loaded];
    if (!ht_load_weights(&copies[loaded], settings->weights, failure)) break;
  }
  const bool served = loaded == models.count && serve_loaded(models, settings, failure);
  while (loaded > 0) ht_unload_weights(&copies[--loaded]);
  free(copies);
  return served;
}

static bool obey(model_list models, int argc, char** argv, ht_failure* failure) {
  const bool is_probe = argc > 1 && strcmp(argv[1], "health") == 0;
  ht_settings settings;
  if (!ht_parse_settings(argv + 1 + is_probe, argv + argc, &settings, failure)) return false;
  if (settings.help) {
    ht_print_server_help(models.each, models.count);
    return true;
  }
  if (is_probe) return ht_check_health(&settings, failure);
  return settings.info ? print_info(models, (int)settings.threads, failure)
                       : serve(models, &settings, failure);
}

int ht_server_main(const hardtack_model** models, int count, int argc, char** argv) {
  const model_list list = {models, count};
  if (argc > 1 && strcmp(argv[1], "run") == 0) return run(list, argc - 1, argv + 1);
  ht_failure failure;
  return ht_conclude(obey(list, argc, argv, &failure), &failure);
}
