/* The least firmware that runs a model called net, as docs/microcontrollers.md has a user write it.
 * It ends by writing the output, and then the bytes of stack that it used, to the host's file. */
#include "net.h"
#include "semihosting.h"
#include "startup.h"

enum { PAINTED_WORDS = 4096, PAINT = 0x5EEDF00D };

static __attribute__((aligned(64))) unsigned char workspace[NET_WORKSPACE_BYTES];
static float input[INPUT_FLOATS], output[OUTPUT_FLOATS];

void ht_report_fault(void) { ht_exit(70); }

void ht_main(void) {
  volatile uint32_t* top;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  volatile uint32_t* word = top - PAINTED_WORDS;
  ht_read(ht_open("input", HT_TO_READ), input, sizeof input);
  for (int i = 0; i < PAINTED_WORDS; ++i) word[i] = PAINT;

  const int status = net_run(workspace, input, output);

  while (*word == PAINT) ++word;
  const ht_file file = ht_open("output", HT_TO_WRITE);
  ht_write(file, output, sizeof output);
  ht_write_number(file, (top - word) * (int64_t)sizeof *word);
  ht_exit((uintptr_t)status);
}
