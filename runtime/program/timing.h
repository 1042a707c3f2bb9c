#ifndef HT_TIMING_H
#define HT_TIMING_H

#include "session.h"

/* Warms up, times the model for about `seconds`, and prints one line of JSON, in seconds:
 *   {"runs": 812, "min": 0.00121, "median": 0.00123}
 * With `layers` it then times the steps for half as long, and adds "steps", the minimum of each,
 * and the machine's "peak" and "bandwidth" as probe.h gives them. */
bool ht_time_session(ht_session* session, double seconds, bool layers, ht_failure* failure);

#endif
