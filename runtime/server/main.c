/* The only part of the server that knows which models it serves. Compile it with
 * -DHARDTACK_MODELS="X(first) X(second)". HARDTACK_HWCAP and HARDTACK_CPU are as for the
 * executable. */
#include "program.h"
#include "server.h"

#if defined(__linux__) && (defined(__arm__) || defined(__aarch64__))
#include <sys/auxv.h>

/* The model's own reference is weak, and would leave this out of a static program. */
__attribute__((used)) static unsigned long (*const linked_in)(unsigned long) = getauxval;
#endif

#define X(name) const hardtack_model* name##_describe(void);
HARDTACK_MODELS
#undef X

int main(int argc, char** argv) {
#ifdef HARDTACK_HWCAP
  if ((getauxval(AT_HWCAP) & HARDTACK_HWCAP) != HARDTACK_HWCAP) return ht_refuse_cpu(HARDTACK_CPU);
#endif
#define X(name) name##_describe(),
  const hardtack_model* models[] = {HARDTACK_MODELS};
  return ht_server_main(models, (int)(sizeof models / sizeof(const hardtack_model*)), argc, argv);
}
