#include "backend/cuda/routines/routine.h"

#include <algorithm>

namespace hardtack::cuda {

bool is_aligned(const lowering::Address& start, const Shape& strides, DType dtype,
                const plan::Program& program, std::int64_t bytes) {
  using Space = plan::Buffer::Space;
  const Space space = program.buffers[start.base.buffer].space;
  if (space != Space::weights && space != Space::planned && space != Space::heap) return false;
  const auto element = static_cast<std::int64_t>(size_of(dtype));
  return mod(start.base.offset + start.offset * element, bytes) == 0 &&
         std::ranges::all_of(strides,
                             [&](const Dim& stride) { return mod(stride * element, bytes) == 0; });
}

}  // namespace hardtack::cuda
