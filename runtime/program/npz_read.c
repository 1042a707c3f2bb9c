#include <stdlib.h>
#include <string.h>

#include "npz.h"
#include "zip.h"

/* The sizes of the records, without the text that follows them. */
enum { FILE_BYTES = 30, ENTRY_BYTES = 46, END_BYTES = 22, END64_BYTES = 56, LOCATOR64_BYTES = 20 };

enum { ENCRYPTED = 1, MAX_DEFLATE_RATIO = 1032 };

static const char resave[] = "save it again with numpy.savez";

typedef struct archive {
  const uint8_t* bytes;
  size_t count;
} archive;

typedef struct member {
  const char* name;
  size_t name_bytes;
  unsigned flags;
  unsigned method;
  uint32_t crc;
  uint64_t size;
  uint64_t packed_size;
  const uint8_t* packed;
} member;

static bool fail_as_damaged(ht_failure* failure) {
  return ht_fail(failure, resave, "the .npz file is truncated or damaged");
}

/* These give null unless what is asked for is all there. */
static const uint8_t* bytes_at(archive zip, uint64_t offset, uint64_t count) {
  return offset <= zip.count && count <= zip.count - offset ? zip.bytes + offset : NULL;
}

static const uint8_t* record_at(archive zip, uint64_t offset, size_t count, uint32_t signature) {
  const uint8_t* record = bytes_at(zip, offset, count);
  return record != NULL && ht_little_endian(record, 4) == signature ? record : NULL;
}

static bool find_directory(archive zip, uint64_t* offset, uint64_t* entries) {
  /* A comment of up to 64 KB may follow the last record. */
  for (size_t comment = 0; comment <= 0xffff && comment + END_BYTES <= zip.count; ++comment) {
    const uint64_t at = zip.count - END_BYTES - comment;
    const uint8_t* end = record_at(zip, at, END_BYTES, HT_ZIP_END);
    if (end == NULL) continue;
    const uint8_t* locator =
        record_at(zip, at - LOCATOR64_BYTES, LOCATOR64_BYTES, HT_ZIP_LOCATOR64);
    if (locator == NULL) {
      *entries = ht_little_endian(end + 10, 2);
      *offset = ht_little_endian(end + 16, 4);
      return true;
    }
    end = record_at(zip, ht_little_endian(locator + 8, 8), END64_BYTES, HT_ZIP_END64);
    if (end == NULL) return false;
    *entries = ht_little_endian(end + 32, 8);
    *offset = ht_little_endian(end + 48, 8);
    return true;
  }
  return false;
}

static void widen_from_extras(archive extras, uint64_t* const fields[3]) {
  const uint8_t* extra;
  for (size_t at = 0; (extra = bytes_at(extras, at, 4)) != NULL;
       at += 4 + ht_little_endian(extra + 2, 2)) {
    if (ht_little_endian(extra, 2) != HT_ZIP_EXTRA64) continue;
    size_t next = at + 4;
    for (int i = 0; i < 3; ++i) {
      if (*fields[i] != HT_ZIP_SEE_EXTRA || bytes_at(extras, next, 8) == NULL) continue;
      *fields[i] = ht_little_endian(extras.bytes + next, 8);
      next += 8;
    }
  }
}

/* Reads the directory's entry at `offset`, and moves that on to the next. */
static bool next_member(archive zip, uint64_t* offset, member* found) {
  const uint8_t* entry = record_at(zip, *offset, ENTRY_BYTES, HT_ZIP_ENTRY);
  if (entry == NULL) return false;
  found->flags = (unsigned)ht_little_endian(entry + 8, 2);
  found->method = (unsigned)ht_little_endian(entry + 10, 2);
  found->crc = (uint32_t)ht_little_endian(entry + 16, 4);
  found->packed_size = ht_little_endian(entry + 20, 4);
  found->size = ht_little_endian(entry + 24, 4);
  found->name_bytes = ht_little_endian(entry + 28, 2);
  const size_t extra_bytes = ht_little_endian(entry + 30, 2);
  const size_t comment_bytes = ht_little_endian(entry + 32, 2);
  uint64_t file_offset = ht_little_endian(entry + 42, 4);

  const size_t entry_bytes = ENTRY_BYTES + found->name_bytes + extra_bytes + comment_bytes;
  if (bytes_at(zip, *offset, entry_bytes) == NULL) return false;
  *offset += entry_bytes;
  found->name = (const char*)entry + ENTRY_BYTES;
  uint64_t* const wide_fields[3] = {&found->size, &found->packed_size, &file_offset};
  widen_from_extras((archive){entry + ENTRY_BYTES + found->name_bytes, extra_bytes}, wide_fields);

  const uint8_t* file = record_at(zip, file_offset, FILE_BYTES, HT_ZIP_FILE);
  if (file == NULL) return false;
  file_offset += FILE_BYTES + ht_little_endian(file + 26, 2) + ht_little_endian(file + 28, 2);
  found->packed = bytes_at(zip, file_offset, found->packed_size);
  return found->packed != NULL;
}

static bool read_unpacked(const member* m, const uint8_t* bytes, size_t count, ht_array* array,
                          ht_failure* failure) {
  if (ht_crc32(0, bytes, count) != m->crc) return fail_as_damaged(failure);
  return ht_read_npy(bytes, count, array, failure);
}

static bool read_array(const member* m, ht_array* array, ht_failure* failure) {
  if (m->flags & ENCRYPTED) return ht_fail(failure, resave, "it is encrypted");
  if (m->method == HT_ZIP_STORED)
    return read_unpacked(m, m->packed, m->packed_size, array, failure);
  if (m->method != HT_ZIP_DEFLATED) {
    return ht_fail(failure, resave, "it is compressed by zip method %u, not by deflate", m->method);
  }
  if (m->size / MAX_DEFLATE_RATIO > m->packed_size || m->size >= PTRDIFF_MAX)
    return fail_as_damaged(failure);
  uint8_t* bytes = malloc(m->size + 1);
  if (bytes == NULL) return ht_fail_for_memory(failure, m->size);
  const bool read = ht_inflate(m->packed, m->packed_size, bytes, m->size)
                        ? read_unpacked(m, bytes, m->size, array, failure)
                        : fail_as_damaged(failure);
  free(bytes);
  return read;
}

static bool read_entry(const member* m, ht_named_array* entry, ht_failure* failure) {
  size_t length = m->name_bytes;
  if (length >= 4 && memcmp(m->name + length - 4, ".npy", 4) == 0) length -= 4;
  entry->name = calloc(length + 1, 1);
  if (entry->name == NULL) return ht_fail_for_memory(failure, length);
  memcpy(entry->name, m->name, length);
  return read_array(m, &entry->array, failure) ||
         ht_fail_within(failure, "array '%s'", entry->name);
}

bool ht_is_npz(const void* bytes, size_t count) {
  const archive zip = {bytes, count};
  return record_at(zip, 0, 4, HT_ZIP_FILE) || record_at(zip, 0, 4, HT_ZIP_END) ||
         record_at(zip, 0, 4, HT_ZIP_END64);
}

bool ht_read_npz(const void* bytes, size_t count, ht_npz* npz, ht_failure* failure) {
  const archive zip = {bytes, count};
  uint64_t offset = 0, entries = 0;
  memset(npz, 0, sizeof *npz);
  if (!ht_is_npz(bytes, count)) return ht_fail(failure, resave, "it is not an .npz file");
  if (!find_directory(zip, &offset, &entries) || entries > count / ENTRY_BYTES)
    return fail_as_damaged(failure);
  npz->entries = calloc(entries + 1, sizeof *npz->entries);
  if (npz->entries == NULL) return ht_fail_for_memory(failure, entries * sizeof *npz->entries);
  while (npz->count < entries) {
    member m;
    const bool read = next_member(zip, &offset, &m)
                          ? read_entry(&m, &npz->entries[npz->count++], failure)
                          : fail_as_damaged(failure);
    if (!read) {
      ht_free_npz(npz);
      return false;
    }
  }
  return true;
}

void ht_free_npz(ht_npz* npz) {
  for (size_t i = 0; i < npz->count; ++i) {
    free(npz->entries[i].name);
    ht_free_array(&npz->entries[i].array);
  }
  free(npz->entries);
  memset(npz, 0, sizeof *npz);
}
