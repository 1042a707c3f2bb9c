#ifndef HT_SERVER_H
#define HT_SERVER_H

#include "hardtack.h"

/* The server of any models. It overwrites their list. Gives its exit status. */
int ht_server_main(const hardtack_model** models, int count, int argc, char** argv);

#endif
