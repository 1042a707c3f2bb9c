#ifndef HT_FILES_H
#define HT_FILES_H

#include <stdio.h>

#include "npy.h"

bool ht_file_exists(const char* path);

/* Whether it is something like /dev/null or a pipe. */
bool ht_is_device(const char* path);

/* A whole file in memory. */
typedef struct ht_file {
  void* bytes;
  size_t count;
  bool mapped;
} ht_file;

bool ht_open_file(const char* path, ht_file* file, ht_failure* failure);
void ht_close_file(ht_file* file);

/* A file that is written beside its place, and takes that place only when it is whole. */
typedef struct ht_draft {
  const char* path;
  char* beside; /* null for a device, which is written directly */
  FILE* stream;
  int error; /* the first errno */
} ht_draft;

bool ht_begin_draft(const char* path, ht_draft* draft, ht_failure* failure);
ht_sink ht_draft_sink(ht_draft* draft);
/* One of these ends it. */
bool ht_commit_draft(ht_draft* draft, ht_failure* failure);
void ht_discard_draft(ht_draft* draft);

#endif
