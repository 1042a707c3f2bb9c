#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void append(ht_text* text, const char* format,
                                                         va_list arguments) {
  const size_t used = strlen(text->chars);
  vsnprintf(text->chars + used, sizeof text->chars - used, format, arguments);
}

void ht_append(ht_text* text, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append(text, format, arguments);
  va_end(arguments);
}

bool ht_fail(ht_failure* failure, const char* hint, const char* format, ...) {
  memset(failure, 0, sizeof *failure);
  failure->status = HT_EXIT_USER;
  ht_append(&failure->hint, "%s", hint);
  va_list arguments;
  va_start(arguments, format);
  append(&failure->message, format, arguments);
  va_end(arguments);
  return false;
}

bool ht_fail_for_memory(ht_failure* failure, size_t bytes) {
  ht_fail(failure, "use smaller inputs, or a machine with more memory",
          "cannot get %zu bytes of memory", bytes);
  failure->status = HT_EXIT_ENVIRONMENT;
  return false;
}

bool ht_fail_for_cpu(ht_failure* failure, const char* needed) {
  ht_fail(failure, "build the model on this machine, or for its target",
          "this CPU is too old: the model needs %s", needed);
  failure->status = HT_EXIT_ENVIRONMENT;
  return false;
}

bool ht_fail_within(ht_failure* failure, const char* format, ...) {
  ht_text message = {""};
  va_list arguments;
  va_start(arguments, format);
  append(&message, format, arguments);
  va_end(arguments);
  ht_append(&message, ": %s", failure->message.chars);
  failure->message = message;
  return false;
}
