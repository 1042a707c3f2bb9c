/* A program that asks a model for its result. MODEL is the model's name.
 *
 * With data, which starts the inputs, it calls the model and returns the outputs. Without, it
 * returns how the inputs and outputs of a run start. Its first account is the model's program. */
#define QUOTED_(text) #text
#define QUOTED(text) QUOTED_(text)
#define FACTS_(name) name##_facts
#define FACTS(name) FACTS_(name)

#include QUOTED(MODEL.caller.h)

enum { NO_RESULT = 1 };

uint64_t entrypoint(uint64_t* input, const void* data) {
  const ht_program_facts* facts = &FACTS(MODEL);
  ht_account* model = ht_first_account(input);
  if (ht_data_size(data) == 0) {
    const ht_run_header* run = ht_finished_run(facts, &model->address, ht_next_account(model));
    if (run == NULL) return NO_RESULT;
    uint8_t both[16];
    sol_memcpy_(both, ht_run_inputs(facts, run), 8);
    sol_memcpy_(both + 8, ht_run_outputs(run), 8);
    sol_set_return_data(both, sizeof both);
    return 0;
  }
  ht_start_data* start = (ht_start_data*)HT_HEAP;
  start->seed = 0;
  sol_memcpy_(start + 1, data, ht_data_size(data));
  uint8_t outputs[HT_RETURN_BYTES];
  ht_call_program(facts, model, start, outputs);
  sol_set_return_data(outputs, facts->outputs_bytes);
  return 0;
}
