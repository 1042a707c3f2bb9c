/* The only part of the executable that knows which model it serves. Compile it with
 * -DHARDTACK_DESCRIBE=NAME_describe. */
#include "program.h"

const hardtack_model* HARDTACK_DESCRIBE(void);

int main(int argc, char** argv) { return ht_program_main(HARDTACK_DESCRIBE(), argc, argv); }
