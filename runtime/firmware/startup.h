/* What a Cortex-M needs before C can run. The linker's script gives the top of the stack. There is
 * no writable data to set up. */
#ifndef HT_FIRMWARE_STARTUP_H
#define HT_FIRMWARE_STARTUP_H

#include <stdint.h>

#define HT_COPROCESSOR_ACCESS (*(volatile uint32_t*)0xE000ED88)
#define HT_FAULT_STATUS (*(volatile const uint32_t*)0xE000ED28)

extern unsigned char ht_stack_top[];

/* The firmware defines these. Neither returns, and neither may be inlined here: the first runs
 * once the FPU is on, the second on a fresh stack. */
__attribute__((noinline)) void ht_main(void);
__attribute__((noinline)) void ht_report_fault(void);

void ht_reset(void) {
  HT_COPROCESSOR_ACCESS |= 0xFU << 20;
  __asm__ volatile("dsb\nisb" ::: "memory");
  ht_main();
}

/* The fault may be that the stack has run out. */
static __attribute__((naked)) void ht_on_fault(void) {
  __asm__("ldr r0, =ht_stack_top\nmov sp, r0\nb ht_report_fault");
}

/* Faults that are not switched on arrive as the hard fault. */
static const struct {
  void* stack;
  void (*reset)(void);
  void (*non_maskable_interrupt)(void);
  void (*hard_fault)(void);
} ht_vectors
    __attribute__((section(".vectors"), used)) = {ht_stack_top, ht_reset, ht_on_fault, ht_on_fault};

#endif
