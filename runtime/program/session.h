/* A model, with all that running it takes. */
#ifndef HT_SESSION_H
#define HT_SESSION_H

#include "failure.h"
#include "hardtack.h"

typedef struct ht_session {
  const hardtack_model* model;
  hardtack_context context;
  hardtack_tensor* inputs;
  hardtack_tensor* outputs;
  int64_t* dims;
  size_t max_workspace_bytes; /* how far a run may make the workspace grow */
  bool is_at_limit;           /* whether the last run failed for that reason */
  int status; /* a hardtack_status: the model's reason, if sizing or running has just failed */
} ht_session;

/* The caller then sets the inputs, and the context's threads and seed. It closes the session,
 * whether this fails or not. */
bool ht_open_session(ht_session* session, const hardtack_model* model, ht_failure* failure);
/* Frees the inputs, the outputs and the handle too: a caller that lent its own takes them back. */
void ht_close_session(ht_session* session);

bool ht_is_for_gpu(const hardtack_model* model);

/* Gives the context a handle, if the model is for a GPU. */
bool ht_attach_gpu(ht_session* session, ht_failure* failure);

/* Gives the context a pool for its `threads`, if they are several. The caller destroys it. */
bool ht_start_threads(hardtack_context* context, ht_failure* failure);

/* Whether each axis has its port's size, or lies within its bounds. */
bool ht_allows_shape(const hardtack_model* model, const hardtack_port* port,
                     const hardtack_tensor* tensor);

/* Whether an output's memory is the session's. Otherwise it lies in the workspace. */
bool ht_owns_output(const hardtack_port* output);

/* Sets `dims` from the shapes of the inputs. */
void ht_collect_dims(ht_session* session);

/* Makes a workspace that suits the shapes of the inputs, and sets the shapes of the outputs. */
bool ht_size_session(ht_session* session, ht_failure* failure);

/* Replaces the memory of one output, once the session is sized. */
bool ht_allocate_output(ht_session* session, int index, ht_failure* failure);

/* Sizes the session, and makes the memory of all outputs. */
bool ht_prepare_session(ht_session* session, ht_failure* failure);

/* Runs the model once, to its end: outputs in the host's memory make a GPU's run wait. A workspace
 * that proves too small is replaced by a larger one. */
bool ht_run_session(ht_session* session, ht_failure* failure);

#endif
