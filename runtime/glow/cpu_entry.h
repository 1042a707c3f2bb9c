/* The entry function of a Glow bundle. It follows a model's source, and the HT_GLOW_ macros. */
#ifndef HT_GLOW_CPU_ENTRY_H
#define HT_GLOW_CPU_ENTRY_H

/* No float crosses the interface, so the object suits callers that pass floats either way. */
#ifdef __arm__
__asm__(".eabi_attribute Tag_ABI_VFP_args, 3");
#endif

int HT_GLOW_ENTRY(uint8_t* constants, uint8_t* ports, uint8_t* activations) {
  static const size_t offsets[] = {HT_GLOW_OFFSETS};
  const void* data[HT_INPUT_COUNT + HT_OUTPUT_COUNT];
  for (int i = 0; i < HT_INPUT_COUNT + HT_OUTPUT_COUNT; ++i) data[i] = ports + offsets[i];
  /* An area of no bytes may be anywhere, or null. */
  static const uint8_t nothing[1] __attribute__((aligned(HARDTACK_ALIGNMENT))) = {0};
  if (HT_GLOW_CONSTANT_BYTES == 0) constants = (uint8_t*)nothing;
  if (HT_GLOW_ACTIVATION_BYTES == 0) activations = (uint8_t*)nothing;
  if (constants == NULL || ports == NULL) return HARDTACK_BAD_ARGUMENT;
  return ht_run_fixed(constants, activations, HT_GLOW_ACTIVATION_BYTES, data);
}

#endif
