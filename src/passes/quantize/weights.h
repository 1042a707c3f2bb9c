// A layer's weights as numbers, and their rounding to fewer bits. Every step is one of IEEE 754, in
// a fixed order, so all machines get the same bytes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "passes/quantize/layers.h"

namespace hardtack {

/// How many 4-bit weights share a scale.
inline constexpr std::int64_t int4_block = 32;

/// A row for each channel of the result, or for each entry of a table.
class Filters {
 public:
  explicit Filters(const Layer& layer);

  std::int64_t rows() const { return rows_; }
  std::int64_t depth() const { return depth_; }
  /// How many weights in a row, side by side, multiply one channel.
  std::int64_t taps() const { return taps_; }
  /// The channel that the first of them multiplies.
  std::int64_t first_channel(std::int64_t row) const {
    return row / rows_in_group_ * (depth_ / taps_);
  }
  std::span<const float> row(std::int64_t index) const {
    return std::span(weights_).subspan(index * depth_, depth_);
  }

  /// Makes up for data whose channels are multiplied by these.
  void divide_channels(std::span<const float> factors);

 private:
  std::int64_t rows_;
  std::int64_t depth_;
  std::int64_t taps_ = 1;
  std::int64_t rows_in_group_;
  std::vector<float> weights_;
};

/// The weights are about steps * scales, where a scale serves a row or a block of one.
struct RoundedFilters {
  Tensor steps;   ///< i8 [rows, depth]
  Tensor scales;  ///< f32 [rows, blocks]
};

/// To -127..127, with one scale for each row.
RoundedFilters round_to_int8(const Filters& filters);

/// To -8..7, with one scale for each block of int4_block, which must divide the depth.
RoundedFilters round_to_int4(const Filters& filters);

/// f32 [rows]: what round_to_int8() takes from each result, on data whose channels have such means.
Tensor lost_means(const Filters& filters, const RoundedFilters& rounded,
                  std::span<const float> means);

/// Swaps the axes of a matrix of bytes or floats.
Tensor transposed(const Tensor& matrix);

}  // namespace hardtack
