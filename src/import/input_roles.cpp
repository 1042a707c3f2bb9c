#include "import/input_roles.h"

namespace hardtack {

void assign_role(DeclaredInput& input, bool is_cut_off, const ImportOptions& options) {
  if (!options.states.empty()) input.role = InputRole::stream;
  for (const auto& [output, fed] : options.states) {
    if (fed != input.name) continue;
    input.role = InputRole::state;
    input.fed_by = output;
  }
  if (is_cut_off) input.role = InputRole::cut_off;
  for (const FixedInput& fixed : options.fixed) {
    if (fixed.name != input.name) continue;
    input.role = InputRole::fixed;
    input.fixed_value = fixed.value;
  }
}

std::vector<DeclaredInput> remaining(std::vector<DeclaredInput> inputs) {
  std::erase_if(inputs, [](const DeclaredInput& input) { return !input.remains(); });
  return inputs;
}

}  // namespace hardtack
