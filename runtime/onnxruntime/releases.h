/* The releases of ONNX Runtime that the library stands in for. Release 1.N has API version N. */
#ifndef ORT_RELEASES_H
#define ORT_RELEASES_H

enum {
  ORT_OLDEST_MINOR = 10,
  ORT_LAST_MINOR_WITH_OWN_SONAME = 18, /* later ones are all libonnxruntime.so.1 */
  ORT_LAST_PATCH_WITH_OWN_SONAME = 3,
  /* These two reach well past the releases so far. */
  ORT_LAST_MINOR = 48,
  ORT_LAST_PATCH = 7
};

/* What GetVersionString says: some bindings refuse a library that is older than they are. */
#define ORT_CLAIMED_VERSION "1.32.0"

#endif
