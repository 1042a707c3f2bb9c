#include "recognise.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sha256.h"
#include "status.h"

enum {
  PIECE_BYTES = 1 << 16,
  ONNX_FIRST_BYTE = 0x08 /* the tag of ir_version, which every writer puts first */
};

/* What a program gave as its model. */
typedef struct candidate {
  const char* name;
  ht_digest digest;
  int first_byte;
  const char* folder;
  size_t folder_length; /* 0 for the current one */
} candidate;

static OrtStatus* fail_to_read(const char* path, int error) {
  return ort_fail(error == ENOENT ? ORT_NO_SUCHFILE : ORT_FAIL, "cannot read %s: %s", path,
                  strerror(error));
}

static OrtStatus* hash_file(const char* path, candidate* out) {
  FILE* file = fopen(path, "rbe");
  if (file == NULL) return fail_to_read(path, errno);
  unsigned char* piece = malloc(PIECE_BYTES);
  ht_sha256 hash = ht_sha256_start();
  for (size_t bytes; piece != NULL && (bytes = fread(piece, 1, PIECE_BYTES, file)) > 0;) {
    if (hash.length == 0) out->first_byte = piece[0];
    ht_sha256_add(&hash, piece, bytes);
  }
  OrtStatus* status = ferror(file) ? fail_to_read(path, errno) : NULL;
  if (piece == NULL) status = ort_out_of_memory();
  free(piece);
  fclose(file);
  out->digest = ht_sha256_digest(&hash);
  return status;
}

/* Models that were tuned from one another may differ in nothing but these files. */
static OrtStatus* check_data_file(const candidate* given, const ort_data_file* expected) {
  const size_t bytes = given->folder_length + strlen(expected->path) + sizeof "/";
  char* path = malloc(bytes);
  if (path == NULL) return ort_out_of_memory();
  snprintf(path, bytes, "%.*s%s%s", (int)given->folder_length, given->folder,
           given->folder_length > 0 ? "/" : "", expected->path);
  candidate found = {.name = path};
  OrtStatus* status = hash_file(path, &found);
  if (status == NULL && strcmp(found.digest.hex, expected->sha256) != 0) {
    status = ort_fail(ORT_NO_MODEL,
                      "%s was not compiled into this libonnxruntime.so with the data that is now "
                      "in %s; build it again with hardtack",
                      given->name, path);
  }
  free(path);
  return status;
}

static OrtStatus* check_data_files(const candidate* given, const ort_model* model) {
  for (size_t i = 0; i < model->data_file_count; ++i) {
    ORT_TRY(check_data_file(given, &model->data_files[i]));
  }
  return NULL;
}

static OrtStatus* refuse(const candidate* given) {
  ht_text known = {""};
  for (size_t i = 0; i < ort_model_count; ++i) {
    const hardtack_model* model = ort_models[i].describe();
    ht_append(&known, "%s%s (%.12s)", i > 0 ? ", " : "", model->name, model->model_sha256);
  }
  const bool is_onnx = given->first_byte == ONNX_FIRST_BYTE;
  return ort_fail(is_onnx ? ORT_NO_MODEL : ORT_INVALID_PROTOBUF,
                  "%s (SHA-256 %s) %swas not compiled into this libonnxruntime.so, which holds "
                  "only %s; name every model in one `hardtack build --emit onnxruntime`",
                  given->name, given->digest.hex, is_onnx ? "" : "is not an ONNX model, and ",
                  known.chars);
}

static OrtStatus* recognise(const candidate* given, const ort_model** out) {
  OrtStatus* near_miss = NULL;
  for (size_t i = 0; i < ort_model_count; ++i) {
    if (strcmp(ort_models[i].describe()->model_sha256, given->digest.hex) != 0) continue;
    ort_ReleaseStatus(near_miss);
    near_miss = check_data_files(given, &ort_models[i]);
    if (near_miss != NULL) continue;
    *out = &ort_models[i];
    return NULL;
  }
  return near_miss != NULL ? near_miss : refuse(given);
}

OrtStatus* ort_recognise_file(const char* path, const ort_model** out) {
  if (path == NULL) return ort_fail(ORT_INVALID_ARGUMENT, "the model's path is null");
  const char* slash = strrchr(path, '/');
  candidate given = {.name = path, .folder = path};
  if (slash != NULL) given.folder_length = slash == path ? 1 : (size_t)(slash - path);
  ORT_TRY(hash_file(path, &given));
  return recognise(&given, out);
}

OrtStatus* ort_recognise_bytes(const void* data, size_t bytes, const char* folder,
                               const ort_model** out) {
  if (data == NULL || bytes == 0) return ort_fail(ORT_INVALID_ARGUMENT, "the model has no bytes");
  if (folder == NULL) folder = "";
  ht_sha256 hash = ht_sha256_start();
  ht_sha256_add(&hash, data, bytes);
  const candidate given = {"the model in memory", ht_sha256_digest(&hash),
                           *(const unsigned char*)data, folder, strlen(folder)};
  return recognise(&given, out);
}
