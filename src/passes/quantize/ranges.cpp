#include "passes/quantize/ranges.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "passes/quantize/weights.h"

namespace hardtack {
namespace {

using Scaling = ActivationPlan::Scaling;

/// A bin is a sign, an exponent and 4 bits of the fraction.
constexpr int bin_shift = 19;
constexpr std::size_t bins = std::size_t{1} << (32 - bin_shift);

/// Clipping errs always the same way, and where the signal is strongest; and later data will have
/// values beyond those of the samples. So it counts for more than rounding.
constexpr double clipping_weight = 8;

/// Scales found at run time take a pass over the data, and are used if they gain a bit.
constexpr double least_gain_by_row = 4;

/// The most that a channel is taken to be smaller than the largest. One that the samples hardly
/// stirred may yet wake.
constexpr double widest_ratio = 64;

constexpr double least_range = 1e-20;

double square(double x) { return x * x; }

struct Range {
  double low = 0;
  double high = 0;

  double step() const { return (high - low) / 255; }
  double peak() const { return std::max(high, -low); }
};

double error_within(const Range& range, const std::vector<std::int64_t>& histogram) {
  double error = 0;
  for (std::uint32_t bin = 0; bin < bins; ++bin) {
    if (histogram[bin] == 0) continue;
    const double value = std::bit_cast<float>(bin << bin_shift);
    const double clipped = value - std::clamp(value, range.low, range.high);
    error += static_cast<double>(histogram[bin]) *
             (clipping_weight * square(clipped) + square(range.step()) / 12);
  }
  return error;
}

/// Draws in each end for as long as finer steps gain more than clipping loses.
Range best_range(const ActivationSummary& summary) {
  Range best;
  for (const ActivationSummary::Channel& channel : summary.channels)
    best = {std::min<double>(best.low, channel.low), std::max<double>(best.high, channel.high)};
  double least = error_within(best, summary.histogram);
  for (double Range::*end : {&Range::high, &Range::low}) {
    for (Range trial = best;; best = trial) {
      trial.*end *= 0.95;
      const double error = error_within(trial, summary.histogram);
      if (error >= least) break;
      least = error;
    }
  }
  return best;
}

struct ChannelModel {
  Range range;
  double mean = 0;
  double variance = 0;
};

std::vector<ChannelModel> model_channels(const ActivationSummary& summary, const Range& whole,
                                         Scaling scaling) {
  std::vector<ChannelModel> models;
  const auto rows = static_cast<double>(summary.rows);
  for (const ActivationSummary::Channel& channel : summary.channels) {
    const double mean = channel.sum / rows;
    const double variance = std::max(0.0, channel.squares / rows - square(mean));
    Range range{std::max<double>(channel.low, whole.low),
                std::min<double>(channel.high, whole.high)};
    if (scaling == Scaling::by_row) {  // What counts is how far it reaches in a usual row.
      const double reach = std::abs(mean) + 3 * std::sqrt(variance);
      range = {-reach, reach};
    }
    models.push_back({range, mean, variance});
  }
  return models;
}

/// With a strength of 1, all channels would fill the range alike.
std::vector<float> levelling_factors(std::span<const ChannelModel> channels, double strength) {
  double peak = 0;
  for (const ChannelModel& channel : channels) peak = std::max(peak, channel.range.peak());
  std::vector<float> factors;
  for (const ChannelModel& channel : channels) {
    const double ratio = peak / std::max(channel.range.peak(), peak / widest_ratio);
    factors.push_back(static_cast<float>(std::pow(ratio, strength)));
  }
  return factors;
}

Range range_with(std::span<const float> factors, std::span<const ChannelModel> channels) {
  Range range;
  for (std::size_t i = 0; i < channels.size(); ++i) {
    range.low = std::min(range.low, channels[i].range.low * factors[i]);
    range.high = std::max(range.high, channels[i].range.high * factors[i]);
  }
  return range;
}

/// Twelve times the variance that rounding both the data and the weights adds to a layer's results.
double noise_of(const Filters& filters, std::span<const float> factors,
                std::span<const ChannelModel> channels) {
  const double data_step = range_with(factors, channels).step();
  double noise = 0;
  for (std::int64_t row = 0; row < filters.rows(); ++row) {
    double weight_squares = 0;
    double data_squares = 0;
    double peak = 0;
    const float* weight = filters.row(row).data();
    for (std::int64_t i = 0; i < filters.depth() / filters.taps(); ++i) {
      const std::int64_t channel = filters.first_channel(row) + i;
      for (std::int64_t tap = 0; tap < filters.taps(); ++tap) {
        const double scaled = *weight++ / factors[channel];
        weight_squares += square(scaled);
        data_squares += channels[channel].variance * square(factors[channel]);
        peak = std::max(peak, std::abs(scaled));
      }
    }
    noise += square(data_step) * weight_squares + square(peak / 127) * data_squares;
  }
  return noise;
}

/// Levelling the channels moves their differences into the weights. This finds how far that pays.
double best_strength(std::span<const ChannelModel> channels, std::span<const Layer* const> users) {
  // It stops short of 1, which would leave no channel any room beyond what the samples showed.
  constexpr double strengths[] = {0, 0.25, 0.5, 0.75};
  constexpr double least_gain = 0.85;  // Each step up must earn the room that it takes.
  std::vector<double> noises(std::size(strengths));
  for (const Layer* user : users) {
    const Filters filters(*user);
    double plain = 0;
    for (std::size_t i = 0; i < noises.size(); ++i) {
      const double noise = noise_of(filters, levelling_factors(channels, strengths[i]), channels);
      if (i == 0) plain = noise;
      if (plain > 0) noises[i] += noise / plain;
    }
  }
  std::size_t best = 0;
  for (std::size_t i = 1; i < noises.size(); ++i) {
    if (noises[i] < least_gain * noises[best]) best = i;
  }
  return strengths[best];
}

Scaling choose_scaling(const ActivationSummary& summary, const Range& range,
                       std::span<const Layer* const> users) {
  const auto is_product = [](const Layer* user) { return user->kind == Layer::Kind::product; };
  const double by_row = summary.row_peak_squares / static_cast<double>(summary.rows) / square(127);
  return std::ranges::all_of(users, is_product) && least_gain_by_row * by_row < square(range.step())
             ? Scaling::by_row
             : Scaling::fixed;
}

}  // namespace

float ActivationSummary::add(const Tensor& values) {
  channels.resize(values.extents().back());
  histogram.resize(bins);
  float largest = 0;
  const std::span<const float> elements = values.elements<float>();
  for (const float* next = elements.data(); next != elements.data() + elements.size(); ++rows) {
    float peak = 0;
    for (Channel& channel : channels) {
      const float value = *next++;
      if (!std::isfinite(value)) return value;
      channel = {std::min(channel.low, value), std::max(channel.high, value), channel.sum + value,
                 channel.squares + square(value)};
      peak = std::max(peak, std::abs(value));
      histogram[std::bit_cast<std::uint32_t>(value) >> bin_shift] += value != 0 ? 1 : 0;
    }
    row_peak_squares += square(peak);
    largest = std::max(largest, peak);
  }
  return largest;
}

ActivationPlan plan_activation(const ActivationSummary& summary,
                               std::span<const Layer* const> users) {
  const Range whole = best_range(summary);
  if (whole.peak() < least_range) return {};
  ActivationPlan plan{.scaling = choose_scaling(summary, whole, users)};
  const std::vector<ChannelModel> channels = model_channels(summary, whole, plan.scaling);
  const double strength = best_strength(channels, users);
  std::vector<float> factors = levelling_factors(channels, strength);
  for (std::size_t i = 0; i < channels.size(); ++i)
    plan.means.push_back(static_cast<float>(channels[i].mean * factors[i]));
  if (plan.scaling == Scaling::fixed) {
    const Range range = range_with(factors, channels);
    plan.scale = static_cast<float>(range.step());
    plan.zero_point = static_cast<int>(std::lround(-range.low / range.step()));
  }
  if (strength > 0) plan.factors = std::move(factors);
  return plan;
}

}  // namespace hardtack
