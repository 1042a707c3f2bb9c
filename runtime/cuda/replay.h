/* Replays a run as one CUDA graph, which costs the host far less than a launch for each kernel. */
#ifndef HT_CUDA_REPLAY_H
#define HT_CUDA_REPLAY_H

#include <string.h>

#include "cuda/call.h"
#include "model/arguments.h"

/* All that the arguments of a run's kernels are made from. It has no padding. */
typedef struct {
  int64_t dims[HT_DIM_COUNT + 1];
  int64_t state_room;
  const void* workspace;
  const void* data[HT_PORT_COUNT];
} ht_replay_key;

typedef struct {
  ht_replay_key key;
  uint64_t last_use;
  uint64_t uses;
  cudaGraphExec_t graph; /* null until it is captured, or if that failed */
} ht_replay;

/* The latest kinds of run. It starts as zeros. */
typedef struct {
  ht_replay kept[16];
  uint64_t clock;
} ht_replays;

/* A graph that is still running is freed when it ends. */
HT_FUNCTION void ht_forget_replay(ht_replay* replay) {
  if (replay->graph != NULL) ht_disregard(cudaGraphExecDestroy(replay->graph));
  memset(replay, 0, sizeof *replay);
}

HT_FUNCTION void ht_forget_replays(ht_replays* replays) {
  for (ht_replay& replay : replays->kept) ht_forget_replay(&replay);
}

HT_FUNCTION ht_replay_key ht_key_of(const ht_call* call, const int64_t* dims) {
  ht_replay_key key;
  memcpy(key.dims, dims, sizeof key.dims);
  key.state_room = call->context->state_room;
  key.workspace = call->context->workspace;
  for (int i = 0; i < HT_PORT_COUNT; ++i) key.data[i] = ht_tensor(call, i)->data;
  return key;
}

/* A new key takes the place of the one that has lain unused the longest. */
HT_FUNCTION ht_replay* ht_find_replay(ht_replays* replays, const ht_replay_key* key) {
  ht_replay* oldest = replays->kept;
  for (ht_replay& replay : replays->kept) {
    if (memcmp(&replay.key, key, sizeof *key) == 0) return &replay;
    if (replay.last_use < oldest->last_use) oldest = &replay;
  }
  ht_forget_replay(oldest);
  oldest->key = *key;
  return oldest;
}

HT_FUNCTION cudaError_t ht_instantiate(cudaGraphExec_t* executable, cudaGraph_t graph) {
#if CUDART_VERSION >= 11040
  return cudaGraphInstantiateWithFlags(executable, graph, 0);
#else
  return cudaGraphInstantiate(executable, graph, NULL, NULL, 0);
#endif
}

/* Gives null if it fails, and runs nothing either way. The default stream cannot be captured, so
 * `stream` is a private one; and the mode leaves other threads free to allocate meanwhile. */
HT_FUNCTION cudaGraphExec_t ht_capture(const ht_frame* f, cudaStream_t stream) {
  hardtack_context context = *f->call.context;
  ht_frame frame = *f;
  context.stream = stream;
  frame.call.context = &context;

  cudaGraph_t graph = NULL;
  cudaGraphExec_t executable = NULL;
  if (!ht_succeeds(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal))) return NULL;
  const bool is_whole = ht_forward(&frame) == HARDTACK_OK;
  if (!ht_succeeds(cudaStreamEndCapture(stream, &graph))) return NULL;
  const bool is_ready = is_whole && ht_succeeds(ht_instantiate(&executable, graph));
  ht_disregard(cudaGraphDestroy(graph));
  return is_ready ? executable : NULL;
}

/* Does what ht_forward() does, for a model that never waits. Making a graph is slow, so that is
 * left until a run has come twice. */
HT_FUNCTION int ht_replay_forward(ht_frame* f, const int64_t* dims, ht_replays* replays,
                                  cudaStream_t private_stream) {
  const ht_replay_key key = ht_key_of(&f->call, dims);
  ht_replay* replay = ht_find_replay(replays, &key);
  replay->last_use = ++replays->clock;
  if (++replay->uses == 2) replay->graph = ht_capture(f, private_stream);
  if (replay->graph == NULL) return ht_forward(f);
  return ht_cuda(&f->call, cudaGraphLaunch(replay->graph, ht_stream(&f->call)));
}

#endif
