/* Weights in a file of their own. For each model it has a heading, and then the weights:
 *
 *     hardtack weights 1 SHA256 BYTES
 *
 * Spaces and a newline fill the heading to 128 bytes, and zeros the weights to a multiple of 64.
 *
 * They are read and never mapped, and the hash is of the copy. So whoever controls the file, such
 * as an enclave's host, cannot change them after the check. */
#undef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#undef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pages.h"
#include "sha256.h"
#include "weights.h"

enum { HEADING_BYTES = 128, HASH_DIGITS = 64 };

/* Small enough to be hashed while it is in the cache, and for a library OS to buffer. */
enum { PIECE_BYTES = 1 << 18 };

static const char any_version[] = "hardtack weights ";
static const char this_version[] = "hardtack weights 1 ";
static const char use_its_own[] = "give the .weights file that was built with this program";

typedef struct reader {
  const char* path;
  int descriptor;
  ht_failure* failure;
} reader;

static bool fail_to_read(const reader* r) {
  const int error = errno;
  ht_fail(r->failure, "check the path and its permissions, and the key of an encrypted mount",
          "cannot read %s: %s", r->path, strerror(error));
  if (error == EIO || error == ENOMEM) r->failure->status = HT_EXIT_ENVIRONMENT;
  return false;
}

static bool refuse(const reader* r, const char* fault) {
  return ht_fail(r->failure, use_its_own, "%s %s", r->path, fault);
}

/* Gives fewer bytes than were wanted only at the end of the file, and -1 for an error. */
static ssize_t read_up_to(const reader* r, char* bytes, size_t wanted) {
  size_t done = 0;
  while (done < wanted) {
    const ssize_t count = read(r->descriptor, bytes + done, wanted - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return -1;
    if (count > 0) done += (size_t)count;
  }
  return (ssize_t)done;
}

static bool starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static bool skip_weights(const reader* r, const char* size) {
  const unsigned long long bytes = strtoull(size, NULL, 10);
  if (bytes > INT64_MAX / 2) return refuse(r, "is damaged");
  const off_t blocks = (off_t)((bytes + HARDTACK_ALIGNMENT - 1) / HARDTACK_ALIGNMENT);
  return lseek(r->descriptor, blocks * HARDTACK_ALIGNMENT, SEEK_CUR) >= 0 || fail_to_read(r);
}

/* Stops after the heading that has the model's hash. */
static bool find_weights(const reader* r, const hardtack_model* model) {
  for (bool is_first = true;; is_first = false) {
    char heading[HEADING_BYTES + 1] = "";
    const ssize_t count = read_up_to(r, heading, HEADING_BYTES);
    if (count < 0) return fail_to_read(r);
    if (count == 0 && !is_first) {
      return ht_fail(r->failure, use_its_own, "%s does not hold the weights of this build of %s",
                     r->path, model->name);
    }
    if (count < HEADING_BYTES || !starts_with(heading, any_version))
      return refuse(r, is_first ? "is not a file of weights" : "is damaged");
    if (!starts_with(heading, this_version)) return refuse(r, "is of another version of hardtack");
    const char* hash = heading + strlen(this_version);
    if (starts_with(hash, model->weights_sha256)) return true;
    if (!skip_weights(r, hash + HASH_DIGITS)) return false;
  }
}

static bool read_and_check(const reader* r, const hardtack_model* model, char* memory) {
  ht_sha256 hash = ht_sha256_start();
  for (size_t done = 0; done < model->weights_bytes;) {
    const size_t left = model->weights_bytes - done;
    const ssize_t count = read_up_to(r, memory + done, left < PIECE_BYTES ? left : PIECE_BYTES);
    if (count < 0) return fail_to_read(r);
    if (count == 0) return refuse(r, "is cut short");
    ht_sha256_add(&hash, memory + done, (size_t)count);
    done += (size_t)count;
  }
  const ht_digest digest = ht_sha256_digest(&hash);
  return strcmp(digest.hex, model->weights_sha256) == 0 ||
         refuse(r, "has been changed: its SHA-256 is not the one in this program");
}

static size_t room_for(const hardtack_model* model) {
  return model->weights_bytes > 0 ? model->weights_bytes : 1;
}

static bool read_weights(const reader* r, hardtack_model* model) {
  char* memory = ht_allocate_pages(room_for(model));
  if (memory == NULL) return ht_fail_for_memory(r->failure, model->weights_bytes);
  if (!read_and_check(r, model, memory)) {
    ht_free_pages(memory, room_for(model));
    return false;
  }
  model->weights = memory;
  return true;
}

bool ht_load_weights(hardtack_model* model, const char* path, ht_failure* failure) {
  if (path == NULL) {
    return ht_fail(failure, "add --weights FILE, with the .weights file that was built with it",
                   "the weights of %s are not in this program", model->name);
  }
  const reader r = {path, open(path, O_RDONLY), failure};
  if (r.descriptor < 0) return fail_to_read(&r);
  const bool loaded = find_weights(&r, model) && read_weights(&r, model);
  close(r.descriptor);
  return loaded;
}

void ht_unload_weights(hardtack_model* model) {
  ht_free_pages((void*)model->weights, room_for(model));
  model->weights = NULL;
}
