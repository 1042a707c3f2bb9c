#include "passes/quantize/weights.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "eval/evaluate.h"

namespace hardtack {
namespace {

template <typename T>
void transpose(std::span<const T> from, std::int64_t rows, std::int64_t columns, std::span<T> to) {
  constexpr std::int64_t band = 32;  // Of rows, whose lines stay in the cache.
  for (std::int64_t first = 0; first < rows; first += band) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = first; row < std::min(first + band, rows); ++row)
        to[column * rows + row] = from[row * columns + column];
    }
  }
}

/// The one of the greatest magnitude, with its sign. NaN wins, and so reaches the scale.
float extreme_of(std::span<const float> values) {
  float extreme = 0;
  for (const float value : values) {
    if (std::abs(value) > std::abs(extreme) || std::isnan(value)) extreme = value;
  }
  return extreme;
}

/// A scale that is no normal number would be 0 on some processors.
float usable(float scale) {
  return std::abs(scale) < std::numeric_limits<float>::min() ? 1 : scale;
}

float nearest_step(float steps, float lowest, float highest) {
  constexpr float no_fraction = 0x1.8p23F;  // Adding it rounds, with ties to even.
  const float clamped = steps > lowest ? std::min(steps, highest) : lowest;
  return (clamped + no_fraction) - no_fraction;
}

/// Neighbouring pixels are much alike, so what counts most is the sum of a window's errors. This
/// rounds the other way those weights that were nearest to a tie, until that sum is small.
void balance(std::span<const float> window, float scale, std::span<std::int8_t> steps) {
  const auto error = [&](std::size_t i) {
    return window[i] / scale - static_cast<float>(steps[i]);
  };
  float sum = 0;
  for (std::size_t i = 0; i < window.size(); ++i) sum += error(i);
  const float sign = sum < 0 ? -1 : 1;
  for (float excess = std::abs(sum); excess > 0.5F && std::isfinite(excess); excess -= 1) {
    std::size_t nearest = 0;
    for (std::size_t i = 1; i < window.size(); ++i) {
      if (sign * error(i) > sign * error(nearest)) nearest = i;
    }
    const float other = static_cast<float>(steps[nearest]) + sign;
    steps[nearest] = static_cast<std::int8_t>(nearest_step(other, -127, 127));
  }
}

/// Tries several steps for the extreme weight, and for each the scale of least squares.
float best_int4_scale(std::span<const float> block) {
  const float extreme = extreme_of(block);
  float best = extreme / -8;
  float most_explained = 0;
  for (const float step : {-9.F, -8.5F, -8.F, -7.6F, -7.2F, 7.F}) {
    const float inverse = step / extreme;
    float cross = 0;
    float square = 0;
    for (const float weight : block) {
      const float rounded = nearest_step(weight * inverse, -8, 7);
      cross += rounded * weight;
      square += rounded * rounded;
    }
    if (const float explained = cross * cross / square; explained > most_explained) {
      most_explained = explained;
      best = cross / square;
    }
  }
  return usable(best);
}

}  // namespace

Tensor transposed(const Tensor& matrix) {
  const std::int64_t rows = matrix.extents()[0];
  const std::int64_t columns = matrix.extents()[1];
  Tensor result(matrix.dtype(), {columns, rows});
  if (matrix.dtype() == DType::f32) {
    transpose(matrix.elements<float>(), rows, columns, result.mutable_elements<float>());
  } else {
    transpose(matrix.elements<std::byte>(), rows, columns, result.mutable_elements<std::byte>());
  }
  return result;
}

Filters::Filters(const Layer& layer) {
  const Tensor weights = evaluate_constant(layer.weights);
  const std::span<const float> elements = weights.elements<float>();
  const bool is_product = layer.kind == Layer::Kind::product;
  rows_in_group_ = rows_ = is_product ? weights.extents().back() : weights.extents().front();
  depth_ = weights.size() / rows_;
  weights_.assign(elements.begin(), elements.end());
  if (is_product) transpose<float>(elements, depth_, rows_, weights_);
  if (const auto* conv = layer.node->as<op::Conv>()) {
    taps_ = depth_ / weights.extents()[1];
    rows_in_group_ = rows_ / conv->groups;
  }
}

void Filters::divide_channels(std::span<const float> factors) {
  float* weight = weights_.data();
  for (std::int64_t row = 0; row < rows_; ++row) {
    for (const float factor : factors.subspan(first_channel(row), depth_ / taps_)) {
      for (std::int64_t tap = 0; tap < taps_; ++tap) *weight++ /= factor;
    }
  }
}

RoundedFilters round_to_int8(const Filters& filters) {
  const std::int64_t depth = filters.depth();
  const std::int64_t taps = filters.taps();
  RoundedFilters rounded{Tensor(DType::i8, {filters.rows(), depth}),
                         Tensor(DType::f32, {filters.rows(), 1})};
  for (std::int64_t row = 0; row < filters.rows(); ++row) {
    const std::span<const float> weights = filters.row(row);
    const auto steps = rounded.steps.mutable_elements<std::int8_t>().subspan(row * depth, depth);
    const float scale = usable(std::abs(extreme_of(weights)) / 127);
    rounded.scales.mutable_elements<float>()[row] = scale;
    for (std::int64_t i = 0; i < depth; ++i)
      steps[i] = static_cast<std::int8_t>(nearest_step(weights[i] / scale, -127, 127));
    for (std::int64_t first = 0; taps > 1 && first < depth; first += taps)
      balance(weights.subspan(first, taps), scale, steps.subspan(first, taps));
  }
  return rounded;
}

RoundedFilters round_to_int4(const Filters& filters) {
  HT_ASSERT(filters.depth() % int4_block == 0);
  RoundedFilters rounded{Tensor(DType::i8, {filters.rows(), filters.depth()}),
                         Tensor(DType::f32, {filters.rows(), filters.depth() / int4_block})};
  std::int8_t* step = rounded.steps.mutable_elements<std::int8_t>().data();
  float* scale = rounded.scales.mutable_elements<float>().data();
  for (std::int64_t row = 0; row < filters.rows(); ++row) {
    for (std::int64_t first = 0; first < filters.depth(); first += int4_block, ++scale) {
      const std::span<const float> block = filters.row(row).subspan(first, int4_block);
      *scale = best_int4_scale(block);
      for (const float weight : block)
        *step++ = static_cast<std::int8_t>(nearest_step(weight / *scale, -8, 7));
    }
  }
  return rounded;
}

Tensor lost_means(const Filters& filters, const RoundedFilters& rounded,
                  std::span<const float> means) {
  Tensor lost(DType::f32, {filters.rows()});
  const std::int8_t* step = rounded.steps.elements<std::int8_t>().data();
  for (std::int64_t row = 0; row < filters.rows(); ++row) {
    const double scale = rounded.scales.elements<float>()[row];
    const float* weight = filters.row(row).data();
    double sum = 0;
    for (const float mean :
         means.subspan(filters.first_channel(row), filters.depth() / filters.taps())) {
      for (std::int64_t tap = 0; tap < filters.taps(); ++tap)
        sum += mean * (*weight++ - *step++ * scale);
    }
    lost.mutable_elements<float>()[row] = static_cast<float>(sum);
  }
  return lost;
}

}  // namespace hardtack
