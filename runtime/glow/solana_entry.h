/* The entry function of a Glow bundle for bpfel. It follows a model's source, and the HT_GLOW_
 * macros. The caller's three areas need be aligned only to 8. */
#ifndef HT_GLOW_SOLANA_ENTRY_H
#define HT_GLOW_SOLANA_ENTRY_H

/* As HARDTACK_BAD_DATA, which a bundle for a processor returns. */
enum { HT_GLOW_BAD_DATA = 3 };

int HT_GLOW_ENTRY(uint8_t* constants, uint8_t* ports, uint8_t* activations) {
  _Static_assert(HT_GLOW_OUTPUTS == HT_INPUTS_BYTES, "the header has the model's layout");
  uint64_t seed = 0;
  uint8_t* areas[HT_AREA_WEIGHTS + HT_WEIGHTS_PARTS];
  areas[HT_AREA_INPUTS] = ports;
  areas[HT_AREA_OUTPUTS] = ports + HT_GLOW_OUTPUTS;
  areas[HT_AREA_WORKSPACE] = activations;
  areas[HT_AREA_SEED] = (uint8_t*)&seed;
  for (int part = 0; part < HT_WEIGHTS_PARTS; ++part) {
    areas[HT_AREA_WEIGHTS + part] = constants;
    constants += ht_weights_bytes[part];
  }
  ht_cursor cursor = {0, 0};
  return ht_advance(areas, &cursor, NULL, 0) == HT_FINISHED ? 0 : HT_GLOW_BAD_DATA;
}

#endif
