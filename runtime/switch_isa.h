/* Switches the compiler to an instruction set for a stretch of the file, so that no -march flag is
 * needed, and code outside the stretch still runs on any CPU. */
#ifndef HT_SWITCH_ISA_H
#define HT_SWITCH_ISA_H

#define HT_PRAGMA(text) _Pragma(#text)

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpragma-clang-attribute" /* A stretch may be empty. */
#define HT_SWITCH_ISA(features) \
  HT_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define HT_RESTORE_ISA HT_PRAGMA(clang attribute pop)
#else
#define HT_SWITCH_ISA(features) HT_PRAGMA(GCC push_options) HT_PRAGMA(GCC target(features))
#define HT_RESTORE_ISA HT_PRAGMA(GCC pop_options)
#endif

#endif
