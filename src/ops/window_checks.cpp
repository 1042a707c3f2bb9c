#include "ops/window_checks.h"

namespace hardtack {

void check_window(const Window& window) {
  if (window.size < 1 || window.stride < 1 || window.dilation < 1) {
    throw UserError("a window's size, stride and dilation must be positive, but are {}, {} and {}",
                    window.size, window.stride, window.dilation);
  }
}

void check_conv_operands(Value x, Value weights, std::size_t axes, std::int64_t groups) {
  if (x.shape().size() != axes + 2 || weights.rank() != x.rank()) {
    throw UserError(
        "a convolution over {} axes takes data and weights of rank {}, but they have {} and {}",
        axes, axes + 2, x.rank(), weights.rank());
  }
  if (groups < 1) throw UserError("the number of groups must be positive, but is {}", groups);
}

}  // namespace hardtack
