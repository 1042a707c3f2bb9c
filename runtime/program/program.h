#ifndef HT_PROGRAM_H
#define HT_PROGRAM_H

#include "hardtack.h"

/* The executable of any model. Gives its exit status. */
int ht_program_main(const hardtack_model* model, int argc, char** argv);

/* Says that this processor is not the one needed. Gives the exit status. */
int ht_refuse_cpu(const char* needed);

#endif
