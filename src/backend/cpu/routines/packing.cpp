#include "backend/cpu/routines/packing.h"

#include <fmt/format.h>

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

/// What the taps of one phase of an axis add to each of its points: [point][tap].
using PointFactors = std::vector<std::vector<double>>;

/// Evaluates the taps, as a polynomial, at the points of runtime/kernels/winograd_transforms.h. The
/// denominators of Lagrange's interpolation are folded in here, where they cost nothing.
PointFactors winograd_factors(const WinogradAxis& axis, std::int64_t phase) {
  const std::vector<double> points = axis.span == 4
                                         ? std::vector<double>{0, 1, -1}
                                         : std::vector<double>{0, 0.625, -0.625, 1.5, -1.5};
  const std::int64_t taps = divide_up(axis.window.size - phase, axis.window.stride);
  PointFactors factors;
  for (const double point : points) {
    double factor = 1;
    for (const double other : points) factor /= other == point ? 1 : point - other;
    factors.emplace_back();
    for (std::int64_t tap = 0; tap < taps; ++tap, factor *= point) factors.back().push_back(factor);
  }
  if (taps == axis.taps()) {
    factors.emplace_back(taps, 0.0).back() = 1;  // At infinity.
  }
  return factors;
}

struct Phase {
  std::int64_t first_cell;
  PointFactors y;
  PointFactors x;
};

/// In the order of ht_find_phase().
std::vector<Phase> winograd_phases(const WinogradPatch& patch) {
  const Window& across = patch.x.window;
  std::vector<Phase> phases;
  for (std::int64_t y = 0; y < patch.y.window.stride; ++y) {
    for (std::int64_t turn = 0; turn < across.stride; ++turn) {
      const std::int64_t x = (turn + 1 - y) % across.stride;
      phases.push_back(
          {y * across.size + x, winograd_factors(patch.y, y), winograd_factors(patch.x, x)});
    }
  }
  return phases;
}

/// One weight of each filter of a panel. Filters are the inner axis, so that loops vectorise.
using PanelRow = std::array<double, panel_width>;

PanelRow combine(const std::vector<double>& factors, const PanelRow* rows, std::int64_t stride) {
  PanelRow sum = {};
  double* to = sum.data();
  for (std::int64_t tap = 0; tap < std::ssize(factors); ++tap) {
    const double factor = factors[tap];
    const double* from = rows[tap * stride].data();
    for (std::int64_t f = 0; f < panel_width; ++f) to[f] += factor * from[f];
  }
  return sum;
}

/// Transforms up to a panel of filters. The weights of each point go to its own cursor, which
/// moves on.
void transform_filters(const ConvProblem& conv, const WinogradPatch& patch,
                       const std::vector<Phase>& phases, const float* from, std::int64_t filters,
                       std::vector<float*>& cursors) {
  const std::int64_t width = conv.horizontal.size;
  const std::int64_t cells = conv.vertical.size * width;
  std::vector<PanelRow> window(cells);
  std::vector<PanelRow> halfway(width);
  for (const Phase& phase : phases) {
    for (std::int64_t c = 0; c < conv.channels; ++c) {
      for (std::int64_t f = 0; f < filters; ++f) {
        const float* filter = from + (f * conv.channels + c) * cells;
        for (std::int64_t cell = 0; cell < cells; ++cell) window[cell][f] = filter[cell];
      }
      for (std::size_t i = 0; i < phase.y.size(); ++i) {
        for (std::size_t tap = 0; tap < phase.x[0].size(); ++tap) {
          halfway[tap] =
              combine(phase.y[i], &window[phase.first_cell + tap * conv.horizontal.stride],
                      conv.vertical.stride * width);
        }
        for (std::size_t j = 0; j < phase.x.size(); ++j) {
          const PanelRow row = combine(phase.x[j], halfway.data(), 1);
          float*& cursor = cursors[i * patch.x.span + j];
          cursor = std::copy(row.begin(), row.end(), cursor);
        }
      }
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

Packing winograd_points(const ConvProblem& conv, const WinogradPatch& patch,
                        std::int64_t filter_block) {
  const std::int64_t padded = round_up(conv.filters, panel_width);
  const std::int64_t filter_floats = conv.channels * conv.vertical.size * conv.horizontal.size;
  const auto fill = [=](const float* from, float* to) {
    const std::vector<Phase> phases = winograd_phases(patch);
    for (std::int64_t block = 0; block < padded; block += filter_block) {
      const std::int64_t end = std::min(block + filter_block, padded);
      std::vector<float*> cursors;
      for (std::int64_t point = 0; point < patch.points(); ++point) {
        cursors.push_back(to);
        to +=
            (end - block) * conv.channels * std::ranges::count_if(phases, [&](const Phase& phase) {
              return point / patch.x.span < std::ssize(phase.y) &&
                     point % patch.x.span < std::ssize(phase.x);
            });
      }
      for (std::int64_t f = block; f < end; f += panel_width) {
        transform_filters(conv, patch, phases, from + f * filter_floats,
                          std::min(panel_width, conv.filters - f), cursors);
      }
    }
  };
  const auto describe = [](const WinogradAxis& axis) {
    return fmt::format("{} taps by {} at {} points", axis.window.size, axis.window.stride,
                       axis.span);
  };
  return make_packing(fmt::format("{}x{} filters by {}, of {} and {}", conv.filters, conv.channels,
                                  filter_block, describe(patch.y), describe(patch.x)),
                      patch.weights() * padded * conv.channels, fill);
}

}  // namespace hardtack::cpu
