/* What the division routines of 32-bit Arm's libgcc refer to, and would take from the C and C++
 * libraries. Model code neither divides by zero nor throws, so none of these is ever called. */
#define HT_NEVER_CALLED(name) \
  __attribute__((visibility("hidden"))) void name(void) { __builtin_trap(); }

HT_NEVER_CALLED(__aeabi_idiv0)
HT_NEVER_CALLED(__aeabi_ldiv0)
HT_NEVER_CALLED(__aeabi_unwind_cpp_pr0)
HT_NEVER_CALLED(__aeabi_unwind_cpp_pr1)
