/* Runs a model that has state, step by step. docs/streams.md says what it takes and gives. */
#ifndef HT_STREAM_H
#define HT_STREAM_H

#include "session.h"

typedef struct ht_stream {
  ht_session* session;
  int64_t steps;            /* along the extra axis of the inputs, or 0 if none has one */
  hardtack_tensor* stacked; /* for each input: all its steps, or null data if it has only one */
  hardtack_tensor* outputs; /* what to save: the last state, and all steps of the other outputs */
} ht_stream;

/* Whether an output feeds this input. */
bool ht_is_state(const hardtack_model* model, int input);

/* Shapes the state that was not given, as after a reset. Gives its bytes, or SIZE_MAX if they are
 * too many to count. */
size_t ht_shape_missing_state(ht_session* session);

/* Also gives it memory, and fills that with zeros. */
bool ht_reset_missing_state(ht_session* session, ht_failure* failure);

/* Resets the state that was not given, and goes through all steps `repeat` times. The session is
 * left ready to run the last step again. The caller closes the stream, whether this fails or not.
 */
bool ht_run_stream(ht_stream* stream, ht_session* session, uint64_t repeat, ht_failure* failure);
void ht_close_stream(ht_stream* stream);

#endif
