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

/* Resets the state that was not given, and goes through all steps `repeat` times. The session is
 * left ready to run the last step again. The caller closes the stream, whether this fails or not.
 */
bool ht_run_stream(ht_stream* stream, ht_session* session, uint64_t repeat, ht_failure* failure);
void ht_close_stream(ht_stream* stream);

#endif
