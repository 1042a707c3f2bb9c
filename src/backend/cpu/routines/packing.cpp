#include "backend/cpu/routines/packing.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {
namespace {

/// `fill` is given the weights, and `floats` zeros to write over.
Packing make_packing(std::string format, std::int64_t floats,
                     std::function<void(const float* from, float* to)> fill) {
  return {std::move(format), floats * float_bytes,
          [floats, fill = std::move(fill)](const Tensor& weights) {
            Tensor packed(DType::f32, {floats});
            fill(weights.elements<float>().data(), packed.mutable_elements<float>().data());
            return packed;
          }};
}

constexpr std::int64_t taps = 3;
/// What each of a line of three weights adds to one point.
using PointFactors = std::array<double, taps>;

/// Evaluates the weights, as a polynomial, at the points of runtime/kernels/conv_winograd.h. The
/// denominators of Lagrange's interpolation are folded in here, where they cost nothing.
std::vector<PointFactors> winograd_factors(std::int64_t side) {
  const std::vector<double> points =
      side == 2 ? std::vector<double>{0, 1, -1} : std::vector<double>{0, 0.625, -0.625, 1.5, -1.5};
  std::vector<PointFactors> factors;
  for (const double point : points) {
    double denominator = 1;
    for (const double other : points) denominator *= other == point ? 1 : point - other;
    factors.push_back({1 / denominator, point / denominator, point * point / denominator});
  }
  factors.push_back({0, 0, 1});  // At infinity.
  return factors;
}

/// Transforms one channel of up to a panel of filters, which lie `filter_stride` apart.
void transform_filters(const std::vector<PointFactors>& factors, const float* from,
                       std::int64_t filters, std::int64_t filter_stride, float* to,
                       std::int64_t point_stride) {
  // Filters are the inner axis, so that these loops vectorise.
  double weights[taps * taps][panel_width] = {};
  double halfway[taps][panel_width];
  for (std::int64_t f = 0; f < filters; ++f) {
    for (std::int64_t tap = 0; tap < taps * taps; ++tap) {
      weights[tap][f] = from[f * filter_stride + tap];
    }
  }
  for (const auto [top, middle, bottom] : factors) {
    for (std::int64_t x = 0; x < taps; ++x) {
      for (std::int64_t f = 0; f < panel_width; ++f) {
        halfway[x][f] =
            top * weights[x][f] + middle * weights[taps + x][f] + bottom * weights[2 * taps + x][f];
      }
    }
    for (const auto [left, centre, right] : factors) {
      for (std::int64_t f = 0; f < panel_width; ++f) {
        to[f] = static_cast<float>(left * halfway[0][f] + centre * halfway[1][f] +
                                   right * halfway[2][f]);
      }
      to += point_stride;
    }
  }
}

}  // namespace

Packing matrix_panels(std::int64_t depth, std::int64_t columns) {
  const auto fill = [=](const float* from, float* to) {
    for (std::int64_t column = 0; column < columns; column += panel_width) {
      const std::int64_t count = std::min(panel_width, columns - column);
      for (std::int64_t k = 0; k < depth; ++k, to += panel_width) {
        std::copy_n(from + k * columns + column, count, to);
      }
    }
  };
  return make_packing(fmt::format("panels of {}x{}", depth, columns),
                      round_up(columns, panel_width) * depth, fill);
}

Packing filter_panels(const ConvProblem& conv) {
  const std::int64_t groups = conv.groups;
  const std::int64_t filters = conv.filters / groups;
  const std::int64_t channels = conv.channels / groups;
  const std::int64_t cells = conv.vertical.size * conv.horizontal.size;
  const std::int64_t depth = cells * channels;
  const std::int64_t group_floats = round_up(filters, panel_width) * depth;
  const auto fill = [=](const float* from, float* to) {
    for (std::int64_t group = 0; group < groups; ++group, to += group_floats) {
      for (std::int64_t f = 0; f < filters; ++f) {
        float* lane = to + f / panel_width * panel_width * depth + f % panel_width;
        for (std::int64_t c = 0; c < channels; ++c) {
          for (std::int64_t cell = 0; cell < cells; ++cell) {
            lane[(cell * channels + c) * panel_width] = *from++;
          }
        }
      }
    }
  };
  return make_packing(
      fmt::format("panels of {}x{}x{}x{} filters", groups, filters, channels, cells),
      groups * group_floats, fill);
}

Packing winograd_points(const ConvProblem& conv, std::int64_t side, std::int64_t filter_block) {
  const std::int64_t filters = conv.filters;
  const std::int64_t channels = conv.channels;
  const std::int64_t points = (side + 2) * (side + 2);
  const std::int64_t padded = round_up(filters, panel_width);
  const auto fill = [=](const float* from, float* to) {
    const std::vector<PointFactors> factors = winograd_factors(side);
    for (std::int64_t f = 0; f < filters; f += panel_width) {
      const std::int64_t block = f / filter_block * filter_block;
      const std::int64_t point_stride = std::min(filter_block, padded - block) * channels;
      float* panel = to + (block * points + f - block) * channels;
      for (std::int64_t c = 0; c < channels; ++c) {
        transform_filters(factors, from + (f * channels + c) * taps * taps,
                          std::min(panel_width, filters - f), channels * taps * taps,
                          panel + c * panel_width, point_stride);
      }
    }
  };
  return make_packing(
      fmt::format("{} points of {}x{} filters by {}", points, filters, channels, filter_block),
      points * padded * channels, fill);
}

}  // namespace hardtack::cpu
