#undef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
/* Without this, a 32-bit glibc cannot even look at a large file, or at one on a large disk. */
#undef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64

#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifndef __wasi__
#include <sys/mman.h>
#endif

static bool fail_on_file(const char* action, const char* path, int error, ht_failure* failure) {
  const bool disk_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  const char* hint = "check the path and its permissions";
  if (disk_full) hint = "free some space on that disk";
  if (error == ENOMEM) hint = "the file does not fit in memory: give less data at a time";
  ht_fail(failure, hint, "cannot %s %s: %s", action, path, strerror(error));
  if (disk_full || error == EIO || error == ENOMEM) failure->status = HT_EXIT_ENVIRONMENT;
  return false;
}

bool ht_file_exists(const char* path) { return access(path, F_OK) == 0; }

bool ht_is_device(const char* path) {
  struct stat status;
  return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* For what cannot be mapped, such as a pipe. Gives an errno. */
static int read_to_end(int descriptor, ht_file* file) {
  for (size_t capacity = 0;;) {
    if (file->count == capacity) {
      capacity = capacity == 0 ? 1 << 16 : 2 * capacity;
      void* larger = realloc(file->bytes, capacity);
      if (larger == NULL) return ENOMEM;
      file->bytes = larger;
    }
    const ssize_t count =
        read(descriptor, (char*)file->bytes + file->count, capacity - file->count);
    if (count == 0) return 0;
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) file->count += (size_t)count;
  }
}

#ifdef __wasi__ /* It has neither mappings nor processes. */

static int map_or_read(int descriptor, ht_file* file) { return read_to_end(descriptor, file); }

static void unmap(ht_file* file) { (void)file; }

static long process_number(void) { return 0; }

#else

/* Gives an errno. */
static int map_or_read(int descriptor, ht_file* file) {
  struct stat status;
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
    return read_to_end(descriptor, file);
  if ((uint64_t)status.st_size > PTRDIFF_MAX) return ENOMEM;
  void* bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (bytes == MAP_FAILED) return read_to_end(descriptor, file);
  *file = (ht_file){bytes, (size_t)status.st_size, true};
  return 0;
}

static void unmap(ht_file* file) { munmap(file->bytes, file->count); }

static long process_number(void) { return (long)getpid(); }

#endif

bool ht_open_file(const char* path, ht_file* file, ht_failure* failure) {
  *file = (ht_file){NULL, 0, false};
  const int descriptor = open(path, O_RDONLY);
  if (descriptor < 0) return fail_on_file("read", path, errno, failure);
  const int error = map_or_read(descriptor, file);
  close(descriptor);
  if (error == 0) return true;
  ht_close_file(file);
  return fail_on_file("read", path, error, failure);
}

void ht_close_file(ht_file* file) {
  if (file->mapped) {
    unmap(file);
  } else {
    free(file->bytes);
  }
}

static FILE* create_beside(ht_draft* draft) {
  const char* slash = strrchr(draft->path, '/');
  const int folder_length = slash == NULL ? 0 : (int)(slash + 1 - draft->path);
  const size_t capacity = (size_t)folder_length + 64;
  draft->beside = malloc(capacity);
  if (draft->beside == NULL) return NULL;
  for (unsigned attempt = 0;; ++attempt) {
    snprintf(draft->beside, capacity, "%.*s.hardtack-%ld-%u", folder_length, draft->path,
             process_number(), attempt);
    FILE* stream = fopen(draft->beside, "wbx");
    if (stream != NULL || errno != EEXIST) return stream;
  }
}

bool ht_begin_draft(const char* path, ht_draft* draft, ht_failure* failure) {
  *draft = (ht_draft){.path = path};
  draft->stream = ht_is_device(path) ? fopen(path, "wb") : create_beside(draft);
  if (draft->stream != NULL) return true;
  fail_on_file("write", path, errno, failure);
  free(draft->beside);
  return false;
}

static void write_to_draft(void* context, const void* bytes, size_t count) {
  ht_draft* draft = context;
  if (draft->error == 0 && fwrite(bytes, 1, count, draft->stream) != count) draft->error = errno;
}

ht_sink ht_draft_sink(ht_draft* draft) { return (ht_sink){write_to_draft, draft}; }

bool ht_commit_draft(ht_draft* draft, ht_failure* failure) {
  if (fclose(draft->stream) != 0 && draft->error == 0) draft->error = errno;
  if (draft->beside != NULL) {
    if (draft->error == 0 && rename(draft->beside, draft->path) != 0) draft->error = errno;
    if (draft->error != 0) unlink(draft->beside);
    free(draft->beside);
  }
  return draft->error == 0 || fail_on_file("write", draft->path, draft->error, failure);
}

void ht_discard_draft(ht_draft* draft) {
  fclose(draft->stream);
  if (draft->beside != NULL) unlink(draft->beside);
  free(draft->beside);
}
