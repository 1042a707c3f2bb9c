/* A session: a compiled model with the ports that its file declares. */
#ifndef ORT_SESSIONS_H
#define ORT_SESSIONS_H

#include "catalogue.h"
#include "threading.h"
#include "types.h"

typedef struct ort_port {
  const char* name;
  int place; /* among the model's ports, where a sequence or an optional takes two */
  uint32_t flags;
  const ort_labelled_output* labelled; /* or null */
  OrtTypeInfo type;
} ort_port;

typedef struct ort_ports {
  const char* role; /* "input" or "output" */
  ort_port* all;
  size_t count;
} ort_ports;

/* The memory of one run. There are as many as have been needed at once. */
typedef struct ort_lane ort_lane;

struct OrtSession {
  const hardtack_model* model;
  ort_ports inputs;
  ort_ports outputs;
  ht_threads* threads;
  ht_lock lock; /* of the two below */
  ort_lane* idle_lanes;
  uint64_t runs; /* the seed of the next one, so that random operators do not repeat themselves */
};

/* Sets `index` to the port's place in `ports`. */
OrtStatus* ort_find_port(const ort_ports* ports, const char* name, size_t* index);

#endif
