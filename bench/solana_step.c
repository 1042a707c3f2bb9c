/* A program that runs one step of a model alone, on whatever its one account holds. Instruction
 * data is the step's place among the launches, and then 1, or 0 to do everything but the launch. */
#include "on_chain.c"

enum { first_accounts_data = 96 };

uint64_t entrypoint(uint8_t* input, const uint8_t* data) {
  uint8_t* areas[HT_AREA_WEIGHTS + HT_WEIGHTS_PARTS];
  for (int i = 0; i < HT_AREA_WEIGHTS + HT_WEIGHTS_PARTS; ++i)
    areas[i] = input + first_accounts_data;
  ht_index step = 0;
  for (int launches = 0;; ++step) {
    if (ht_steps[step].action >= HT_FIRST_KERNEL && launches++ == data[0]) break;
  }
  if (data[1]) ht_launch(areas, step, 0, ht_steps[step].amount);
  return 0;
}
