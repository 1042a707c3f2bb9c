#include "backend/cpu/footprint.h"

#include <algorithm>

#include "backend/cpu/code_size.h"
#include "ops/shapes.h"
#include "support/saturating.h"

namespace hardtack::cpu {
namespace {

RunMemory measure_run(const KernelSet& set,
                      const std::function<std::int64_t(const Dim&)>& size_of) {
  const plan::Program& program = set.module.program;
  RunMemory memory{.workspace = plan::measure(program, set.workspace, size_of).total()};
  for (const plan::Buffer& buffer : program.buffers) {
    if (buffer.space == plan::Buffer::Space::input)
      memory.inputs = saturating_add(memory.inputs, size_of(buffer.bytes));
    if (buffer.space == plan::Buffer::Space::output)
      memory.outputs = saturating_add(memory.outputs, size_of(buffer.bytes));
  }
  return memory;
}

}  // namespace

Footprint measure_footprint(const KernelSet& set, const Model& model) {
  const auto least = [](const Dim& bytes) { return std::max<std::int64_t>(bytes.range().min, 0); };
  bool is_bounded = true;
  const RunMemory most = measure_run(set, [&](const Dim& bytes) {
    for (const Dim& symbol : bytes.symbols())
      is_bounded = is_bounded && symbol.range().max < max_axis_size;
    return bytes.range().max;
  });
  return {.weights = set.module.weights.bytes(),
          .least = measure_run(set, least),
          .typical = measure_run(set, &Dim::typical),
          .most = is_bounded ? std::optional(most) : std::nullopt,
          .code = estimate_code(set, model),
          .stack = estimate_stack(set, model)};
}

}  // namespace hardtack::cpu
