/* Has the assembler put the file of weights into the object, as an array aligned to 64. */
#ifndef HT_MODEL_WEIGHTS_H
#define HT_MODEL_WEIGHTS_H

/* The weights lie beside this file. Define HT_WEIGHTS_FILE if the compiler is told to rewrite
 * __FILE__, or if its path holds a quote or a backslash. */
#ifndef HT_WEIGHTS_FILE
#define HT_WEIGHTS_FILE __FILE__ ".weights"
#endif

/* clang-format off */
#ifdef __wasm__
#define HT_BEGIN_SECTION(name) ".section .rodata." name ",\"\",@\n"
#define HT_END_SECTION(name) ".size " name ", . - " name "\n.text"
#else
#define HT_BEGIN_SECTION(name) ".pushsection .rodata." name ",\"a\",%progbits\n"
#define HT_END_SECTION(name) ".popsection"
#endif

#ifdef HT_WEIGHTS_FROM_CALLER
#define HT_OWN_WEIGHTS(name) NULL
#define HT_EMBED_WEIGHTS(name) extern const unsigned char name[]
#else
#define HT_OWN_WEIGHTS(name) name
#define HT_EMBED_WEIGHTS(name)                  \
  __asm__(HT_BEGIN_SECTION(#name)               \
          ".balign 64\n"                        \
          ".globl " #name "\n"                  \
          ".hidden " #name "\n"                 \
          #name ":\n"                           \
          ".incbin \"" HT_WEIGHTS_FILE "\"\n"   \
          ".byte 0\n"                           \
          HT_END_SECTION(#name));               \
  extern const unsigned char name[] __attribute__((visibility("hidden")))
#endif
/* clang-format on */

#endif
