/* What the Arm instruction sets share: asking Linux what the CPU has, and naming a lane. */
#ifndef HT_ARM_H
#define HT_ARM_H

#include "base.h"

#define HT_AT_HWCAP 16

/* The references are weak, so that a shared library needs no C library and loads beside any. But a
 * weak reference brings nothing into a static program. There, each C library has a variable. */
extern unsigned long ht_getauxval(unsigned long) __asm__("getauxval") __attribute__((weak));
extern const unsigned long ht_musl_hwcap __asm__("__hwcap") __attribute__((weak));
extern const unsigned long ht_glibc_hwcap __asm__("_dl_hwcap") __attribute__((weak));

/* Whether AT_HWCAP has this bit, or -1 with nobody to ask. A family then takes its plainest
 * kernels, and a build for one processor trusts that it is on that processor. */
HT_FUNCTION int ht_arm_has(int bit) {
  /* Keeps them out of what a shared library asks its loader for. GCC ignores the attribute here. */
  __asm__(".weak __hwcap, _dl_hwcap\n.hidden __hwcap, _dl_hwcap");
  if (ht_getauxval) return (int)(ht_getauxval(HT_AT_HWCAP) >> bit & 1);
  if (&ht_musl_hwcap) return (int)(ht_musl_hwcap >> bit & 1);
  if (&ht_glibc_hwcap) return (int)(ht_glibc_hwcap >> bit & 1);
  return -1;
}

/* An instruction names its lane in its text. These choose among f("0"), f("1") and so on, which
 * costs nothing once loops are unrolled. */
#define HT_WITH_LANE_OF_2(lane, f) \
  if ((lane) == 0) f("0");         \
  if ((lane) == 1) f("1")
#define HT_WITH_LANE_OF_4(lane, f) \
  HT_WITH_LANE_OF_2(lane, f);      \
  if ((lane) == 2) f("2");         \
  if ((lane) == 3) f("3")

#endif
