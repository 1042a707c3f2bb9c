/* State that grows in place, as a key-value cache does: see `state_room` in hardtack.h. */
#ifndef HT_GROWING_H
#define HT_GROWING_H

#include "session.h"

/* The axis along which a state can grow in place, or -1. */
int ht_growing_axis(const hardtack_model* model, int state);

/* The state that grows in place and has this output, or -1. */
int ht_state_growing_into(const hardtack_model* model, int output);

/* The most rows that such a state has after the step that the session is sized for. */
int64_t ht_needed_room(const ht_session* session);

/* Gives a tensor new memory, with room for `new_room` rows along the axis. Its old memory, with
 * `room`, is left to the caller. A room of 0 is just enough: the tensor is then dense. */
bool ht_change_room(hardtack_tensor* tensor, int32_t type, int axis, int64_t room, int64_t new_room,
                    ht_failure* failure);

#endif
