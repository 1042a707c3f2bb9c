/* Sizes and offsets always take their 64-bit form, so that large files need no path of their own.
 */
#include <stdlib.h>
#include <string.h>

#include "npz.h"
#include "zip.h"

enum {
  ZIP64_VERSION = 45,
  UTF8_NAME = 1 << 11,
  FIRST_OF_JANUARY_1980 = 1 << 5 | 1,
  SUFFIX_BYTES = 4,
  MAX_NAME_BYTES = 0xffff - SUFFIX_BYTES
};

typedef struct member {
  const char* name;
  uint32_t crc;
  uint64_t size;
  uint64_t offset;
} member;

static void measure(void* context, const void* bytes, size_t count) {
  member* m = context;
  m->crc = ht_crc32(m->crc, bytes, count);
  m->size += count;
}

typedef struct writer {
  ht_sink sink;
  uint64_t offset;
} writer;

static void put_bytes(void* context, const void* bytes, size_t count) {
  writer* w = context;
  w->sink.write(w->sink.context, bytes, count);
  w->offset += count;
}

static void put(writer* w, uint64_t value, size_t count) {
  uint8_t bytes[8];
  for (size_t i = 0; i < count; ++i) bytes[i] = (uint8_t)(value >> 8 * i);
  put_bytes(w, bytes, count);
}

/* Readers reject an archive that calls a name UTF-8 wrongly. */
static bool is_utf8(const char* text) {
  for (const uint8_t* at = (const uint8_t*)text; *at != 0;) {
    const uint8_t lead = *at++;
    if (lead < 0x80) continue;
    if (lead < 0xc2 || lead > 0xf4) return false;
    for (int rest = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1; rest > 0; --rest) {
      if ((*at++ & 0xc0) != 0x80) return false;
    }
  }
  return true;
}

/* A file's own header is a shorter form of its entry in the directory. */
static void put_header(writer* w, const member* m, uint32_t signature) {
  const bool in_directory = signature == HT_ZIP_ENTRY;
  const unsigned wide_bytes = in_directory ? 24 : 16;
  put(w, signature, 4);
  if (in_directory) put(w, ZIP64_VERSION, 2);
  put(w, ZIP64_VERSION, 2);
  put(w, is_utf8(m->name) ? UTF8_NAME : 0, 2);
  put(w, HT_ZIP_STORED, 2);
  put(w, 0, 2); /* the time */
  put(w, FIRST_OF_JANUARY_1980, 2);
  put(w, m->crc, 4);
  put(w, HT_ZIP_SEE_EXTRA, 4);
  put(w, HT_ZIP_SEE_EXTRA, 4);
  put(w, strlen(m->name) + SUFFIX_BYTES, 2);
  put(w, 4 + wide_bytes, 2);
  if (in_directory) {
    put(w, 0, 4); /* the comment's length, and the disk */
    put(w, 0, 6); /* the attributes */
    put(w, HT_ZIP_SEE_EXTRA, 4);
  }
  put_bytes(w, m->name, strlen(m->name));
  put_bytes(w, ".npy", SUFFIX_BYTES);
  put(w, HT_ZIP_EXTRA64, 2);
  put(w, wide_bytes, 2);
  put(w, m->size, 8);
  put(w, m->size, 8);
  if (in_directory) put(w, m->offset, 8);
}

static uint64_t at_most(uint64_t value, uint64_t limit) { return value < limit ? value : limit; }

static void put_directory(writer* w, const member* members, size_t count) {
  const uint64_t start = w->offset;
  for (size_t i = 0; i < count; ++i) put_header(w, &members[i], HT_ZIP_ENTRY);
  const uint64_t end = w->offset;

  if (count > 0) { /* NumPy knows an empty archive only by the plain record. */
    put(w, HT_ZIP_END64, 4);
    put(w, 44, 8); /* the size of the rest of this record */
    put(w, ZIP64_VERSION, 2);
    put(w, ZIP64_VERSION, 2);
    put(w, 0, 8); /* the disks */
    put(w, count, 8);
    put(w, count, 8);
    put(w, end - start, 8);
    put(w, start, 8);

    put(w, HT_ZIP_LOCATOR64, 4);
    put(w, 0, 4); /* the disk */
    put(w, end, 8);
    put(w, 1, 4); /* how many disks */
  }

  put(w, HT_ZIP_END, 4);
  put(w, 0, 4); /* the disks */
  put(w, at_most(count, 0xffff), 2);
  put(w, at_most(count, 0xffff), 2);
  put(w, at_most(end - start, HT_ZIP_SEE_EXTRA), 4);
  put(w, at_most(start, HT_ZIP_SEE_EXTRA), 4);
  put(w, 0, 2); /* the comment's length */
}

static bool put_member(writer* w, member* m, const ht_array* array, ht_failure* failure) {
  if (strlen(m->name) > MAX_NAME_BYTES) {
    return ht_fail(failure, "rename it in the model",
                   "the name '%.40s...' is too long for an .npz file", m->name);
  }
  if (!ht_write_npy(array, (ht_sink){measure, m}, failure)) return false;
  put_header(w, m, HT_ZIP_FILE);
  return ht_write_npy(array, (ht_sink){put_bytes, w}, failure);
}

bool ht_write_npz(const char* const* names, const ht_array* arrays, size_t count, ht_sink sink,
                  ht_failure* failure) {
  member* members = calloc(count + 1, sizeof *members);
  if (members == NULL) return ht_fail_for_memory(failure, count * sizeof *members);
  writer w = {sink, 0};
  bool written = true;
  for (size_t i = 0; written && i < count; ++i) {
    members[i] = (member){.name = names[i], .offset = w.offset};
    written = put_member(&w, &members[i], &arrays[i], failure);
  }
  if (written) put_directory(&w, members, count);
  free(members);
  return written;
}
