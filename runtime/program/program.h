#ifndef HT_PROGRAM_H
#define HT_PROGRAM_H

#include "failure.h"
#include "hardtack.h"

/* The executable of any model. Gives its exit status. */
int ht_program_main(const hardtack_model* model, int argc, char** argv);

/* Says that this processor is not the one needed. Gives the exit status. */
int ht_refuse_cpu(const char* needed);

/* Ends a program's output, and says why it has failed, if it has. Gives the exit status. */
int ht_conclude(bool is_done, ht_failure* failure);

#endif
