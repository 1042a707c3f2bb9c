#ifndef HT_HEALTH_H
#define HT_HEALTH_H

#include "settings.h"

/* Asks the server at the settings' host and port whether it is ready. */
bool ht_check_health(const ht_settings* settings, ht_failure* failure);

#endif
