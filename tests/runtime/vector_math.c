/* Applies one of the runtime's vector functions to floats: `vector_math NAME < x > y`.
 * Exits with 77 on a CPU that lacks the instruction set. */
#include <stdio.h>
#include <string.h>

#include "math/vectorized_wide.h"

HT_TARGET_BEGIN

#define OFFER(function)                                                       \
  if (strcmp(name, #function) == 0) {                                         \
    static float x[HT_LANES], y[HT_LANES];                                    \
    for (size_t count; (count = fread(x, sizeof *x, HT_LANES, stdin)) > 0;) { \
      ht_vstore(y, ht_v##function(ht_vload(x)));                              \
      fwrite(y, sizeof *y, count, stdout);                                    \
    }                                                                         \
    return 0;                                                                 \
  }

/* Each brings x to the range from -2 to 3, with x on either side of min and max. */
HT_INLINE ht_vec ht_vbounds(ht_vec x) { return ht_vclamp(x, -2, 3); }
HT_INLINE ht_vec ht_vmin_max(ht_vec x) { return ht_vmin(ht_vmax(x, ht_vsplat(-2)), ht_vsplat(3)); }
HT_INLINE ht_vec ht_vmax_min(ht_vec x) { return ht_vmax(ht_vsplat(-2), ht_vmin(ht_vsplat(3), x)); }

HT_INLINE ht_vec ht_vsilu(ht_vec x) { return ht_vgate(x, x); }

/* Its input is pairs of a base and an exponent. */
static int apply_pow(void) {
  static float pairs[2 * HT_LANES], y[HT_LANES];
  for (size_t count; (count = fread(pairs, 2 * sizeof *y, HT_LANES, stdin)) > 0;) {
    ht_vstore(y, ht_vpow(ht_vgather(pairs, 2, HT_LANES), ht_vgather(pairs + 1, 2, HT_LANES)));
    fwrite(y, sizeof *y, count, stdout);
  }
  return 0;
}

static int apply(const char* name) {
  if (strcmp(name, "pow") == 0) return apply_pow();
  OFFER(abs)
  OFFER(floor)
  OFFER(ceil)
  OFFER(round)
  OFFER(sqrt)
  OFFER(bounds)
  OFFER(min_max)
  OFFER(max_min)
  OFFER(exp)
  OFFER(log)
  OFFER(expm1)
  OFFER(log1p)
  OFFER(sin)
  OFFER(cos)
  OFFER(atan)
  OFFER(tanh)
  OFFER(erf)
  OFFER(sigmoid)
  OFFER(gelu)
  OFFER(silu)
  return 2;
}

HT_TARGET_END

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  return ht_cpu_has_isa() ? apply(argv[1]) : 77;
}
