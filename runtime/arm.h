/* What the Arm instruction sets share: asking Linux what the CPU has, and naming a lane. */
#ifndef HT_ARM_H
#define HT_ARM_H

#include "base.h"

#define HT_AT_HWCAP 16

/* Weak, so that a shared library needs no C library and loads beside any. */
extern unsigned long ht_getauxval(unsigned long) __asm__("getauxval") __attribute__((weak));

#ifdef __linux__

#ifdef __aarch64__
enum { HT_SYS_OPENAT = 56, HT_SYS_CLOSE = 57, HT_SYS_READ = 63 };

HT_FUNCTION long ht_system_call(long number, long first, long second, long third) {
  register long x0 __asm__("x0") = first;
  register long x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third;
  register long x8 __asm__("x8") = number;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
  return x0;
}
#else
enum { HT_SYS_OPENAT = 322, HT_SYS_CLOSE = 6, HT_SYS_READ = 3 };

/* The number goes in r7, which Thumb code may need for its frame, so that is only borrowed. */
HT_FUNCTION long ht_system_call(long number, long first, long second, long third) {
  register long r0 __asm__("r0") = first;
  register long r1 __asm__("r1") = second;
  register long r2 __asm__("r2") = third;
  register long r3 __asm__("r3") = number;
  __asm__ volatile("mov ip, r7\n mov r7, r3\n svc 0\n mov r7, ip"
                   : "+r"(r0)
                   : "r"(r1), "r"(r2), "r"(r3)
                   : "ip", "memory");
  return r0;
}
#endif

HT_FUNCTION int ht_proc_has(int bit) {
  const long current_folder = -100, read_only_until_exec = 02000000;
  const long file =
      ht_system_call(HT_SYS_OPENAT, current_folder, (long)"/proc/self/auxv", read_only_until_exec);
  if (file < 0) return -1;
  unsigned long entry[2] = {0, 0}; /* a key and its value */
  int has = -1;
  while (has < 0 && ht_system_call(HT_SYS_READ, file, (long)entry, sizeof entry) == sizeof entry) {
    if (entry[0] == HT_AT_HWCAP) has = (int)(entry[1] >> bit & 1);
  }
  ht_system_call(HT_SYS_CLOSE, file, 0, 0);
  return has;
}

#endif

/* Whether AT_HWCAP has this bit, or -1 with nobody to ask. A family then takes its plainest
 * kernels, and a build for one processor trusts that it is on that processor. */
HT_FUNCTION int ht_arm_has(int bit) {
  if (ht_getauxval) return (int)(ht_getauxval(HT_AT_HWCAP) >> bit & 1);
#ifdef __linux__
  return ht_proc_has(bit); /* A weak reference brings nothing into a static program. */
#else
  return -1;
#endif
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
