/* A model, with all that running it takes. */
#ifndef HT_SESSION_H
#define HT_SESSION_H

#include "hardtack.h"
#include "options.h"

typedef struct ht_session {
  const hardtack_model* model;
  hardtack_context context;
  hardtack_tensor* inputs;
  hardtack_tensor* outputs;
  int64_t* dims;
} ht_session;

/* Loads the inputs and starts the threads. The caller closes the session, whether this fails or
 * not. */
bool ht_open_session(ht_session* session, const hardtack_model* model, const ht_options* options,
                     ht_failure* failure);
void ht_close_session(ht_session* session);

/* Sets `dims` from the shapes of the inputs. */
void ht_collect_dims(ht_session* session);

/* Makes outputs and a workspace that suit the shapes of the inputs. */
bool ht_prepare_session(ht_session* session, ht_failure* failure);

/* Runs the model once. A workspace that proves too small is replaced by a larger one. */
bool ht_run_session(ht_session* session, ht_failure* failure);

#endif
