/* The only part of the executable that knows which model it serves. Compile it with
 * -DHARDTACK_DESCRIBE=NAME_describe.
 *
 * If all of the model is compiled for a newer processor than the program is, HARDTACK_HWCAP has the
 * bits by which Linux tells such a one, and HARDTACK_CPU its name. */
#include "program.h"

#ifdef HARDTACK_HWCAP
#include <sys/auxv.h>
#endif

const hardtack_model* HARDTACK_DESCRIBE(void);

int main(int argc, char** argv) {
#ifdef HARDTACK_HWCAP
  if ((getauxval(AT_HWCAP) & HARDTACK_HWCAP) != HARDTACK_HWCAP) return ht_refuse_cpu(HARDTACK_CPU);
#endif
  return ht_program_main(HARDTACK_DESCRIBE(), argc, argv);
}
