// Convolution and pooling as frameworks define them, on channels-first data: [n, c, space...].
// The primitives are channels-last, so each is wrapped in transposes, which a pass cancels.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ops/builder.h"

namespace hardtack {

enum class Padding : std::uint8_t {
  given,
  /// As much as makes the output ceil(input / stride) long. The odd cell goes last, or first.
  same_upper,
  same_lower,
};

/// How a window slides along one axis of space.
struct SlidingAxis {
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;  ///< For Padding::given.
  std::int64_t after = 0;
};

struct Sliding {
  std::vector<SlidingAxis> axes;
  Padding padding = Padding::given;
  /// Whether there is a last window that hangs beyond the padding.
  bool rounds_up = false;
  /// Whether an input that is too short by less than a stride still has one window.
  bool clips_window = false;
};

/// `weights` is [k, c / groups, window...], and `bias` is [k] or empty.
Value convolve(Builder& b, Value x, Value weights, Value bias, const Sliding& sliding,
               std::int64_t groups);

/// Takes channels-last data, the convolution and the space of its result.
using DataConvolver = std::function<Value(Value x, const op::Conv& conv, const Shape& space)>;

/// As convolve(), with the sums left to `convolver`.
Value convolve_by(Builder& b, Value x, const Sliding& sliding, std::int64_t groups,
                  const DataConvolver& convolver);

/// `weights` is [c, k / groups, window...]. `extra` lengthens the far end of each axis. Given
/// `result_space`, the padding is whatever yields it.
Value convolve_transposed(Builder& b, Value x, Value weights, Value bias, const Sliding& sliding,
                          std::int64_t groups, const Extents& extra,
                          const std::optional<Shape>& result_space);

Value max_pool(Builder& b, Value x, const Sliding& sliding);
/// Where in `x`, seen as a vector, each result of max_pool() is first found.
Value max_pool_positions(Builder& b, Value x, const Sliding& sliding);
Value sum_pool(Builder& b, Value x, const Sliding& sliding);
/// The cells that hang beyond the padding are never counted.
Value average_pool(Builder& b, Value x, const Sliding& sliding, bool counts_padding);
/// Counts as much padding after the input as there is before it, whatever there is after it.
Value average_pool_padded_evenly(Builder& b, Value x, const Sliding& sliding);

/// Pools to the sizes `space`: along an axis of n, cell i of m spans floor(i n / m) to
/// ceil((i + 1) n / m).
Value adaptive_max_pool(Builder& b, Value x, const Shape& space);
Value adaptive_average_pool(Builder& b, Value x, const Shape& space);

}  // namespace hardtack
