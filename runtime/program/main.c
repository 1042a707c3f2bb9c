/* The only part of the executable that knows which model it serves. Compile it with
 * -DHARDTACK_DESCRIBE=NAME_describe.
 *
 * If all of the model is compiled for a newer processor than the program is, HARDTACK_HWCAP has the
 * bits by which Linux tells such a one, and HARDTACK_CPU its name. */
#include "program.h"

#if defined(__linux__) && (defined(__arm__) || defined(__aarch64__))
#include <sys/auxv.h>

/* The model's own reference is weak, and would leave this out of a static program. */
__attribute__((used)) static unsigned long (*const linked_in)(unsigned long) = getauxval;
#endif

const hardtack_model* HARDTACK_DESCRIBE(void);

int main(int argc, char** argv) {
#ifdef HARDTACK_HWCAP
  if ((getauxval(AT_HWCAP) & HARDTACK_HWCAP) != HARDTACK_HWCAP) return ht_refuse_cpu(HARDTACK_CPU);
#endif
  return ht_program_main(HARDTACK_DESCRIBE(), argc, argv);
}
