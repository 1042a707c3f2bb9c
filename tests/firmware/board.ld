/* Flash and RAM where a Cortex-M usually has them. */
ENTRY(ht_reset)
MEMORY {
  FLASH (rx) : ORIGIN = 0, LENGTH = 512K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text .text.*) *(.rodata .rodata.*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .bss : { *(.bss .bss.*) } > RAM
}
ht_stack_top = ORIGIN(RAM) + LENGTH(RAM);
