#include "run/compare.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "run/data/numbers.h"
#include "run/statistics.h"

namespace hardtack {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Equal doubles may come from 64-bit integers that differ in their low bits.
bool same_low_bits(const Tensor& a, const Tensor& b, std::int64_t index) {
  if (is_float(a.dtype()) || is_float(b.dtype())) return true;
  return a.integer_at(index) == b.integer_at(index);
}

double error_at(const Tensor& actual, const Tensor& reference, std::int64_t index) {
  const double got = actual.double_at(index);
  const double wanted = reference.double_at(index);
  if (got == wanted) return same_low_bits(actual, reference, index) ? 0 : 1;
  if (std::isnan(got) && std::isnan(wanted)) return 0;
  return std::isfinite(got) && std::isfinite(wanted) ? std::abs(got - wanted) : infinity;
}

double finite_magnitude(double value) { return std::isfinite(value) ? std::abs(value) : 0; }

double ratio(double error, double scale) {
  if (error == 0) return 0;
  return scale == 0 ? infinity : error / scale;
}

/// The gap between neighbouring values of a 16-bit float type, near `value`. Two sums that differ
/// only in their order may round to either side of it. Wider types need no such allowance.
double rounding_step(DType type, double value) {
  const int exponent = std::ilogb(finite_magnitude(value));
  if (type == DType::f16) return std::ldexp(1.0, std::max(exponent, -14) - 10);
  if (type == DType::bf16) return std::ldexp(1.0, std::max(exponent, -126) - 7);
  return 0;
}

double allowed_error(const Tolerance& tolerance, DType type, double reference,
                     double largest_reference) {
  if (!is_float(type)) return 0;
  if (!tolerance.rtol && !tolerance.atol) {
    return std::max(default_tolerance * largest_reference, rounding_step(type, reference));
  }
  return tolerance.atol.value_or(0) + tolerance.rtol.value_or(0) * finite_magnitude(reference);
}

WorstChannel worst_along(int axis, const Tensor& actual, const Tensor& reference) {
  const std::int64_t channels = actual.extents()[axis];
  const std::int64_t stride = element_count(std::span(actual.extents()).subspan(axis + 1));
  std::vector<double> errors(channels);
  std::vector<double> scales(channels);
  for (std::int64_t i = 0; i < actual.size(); ++i) {
    const std::int64_t channel = i / stride % channels;
    errors[channel] = std::max(errors[channel], error_at(actual, reference, i));
    // The actual values count too, so that a reference of zeros still has a scale.
    scales[channel] = std::max({scales[channel], finite_magnitude(reference.double_at(i)),
                                finite_magnitude(actual.double_at(i))});
  }
  WorstChannel worst{.axis = axis};
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    const double relative = ratio(errors[channel], scales[channel]);
    if (relative > worst.relative_error) worst = {axis, channel, errors[channel], relative};
  }
  return worst;
}

/// Channels lie along axis 1 or the last axis, and nothing says which, so both are tried.
std::optional<WorstChannel> find_worst_channel(const Tensor& actual, const Tensor& reference) {
  if (actual.rank() < 2 || actual.size() == 0) return std::nullopt;
  std::optional<WorstChannel> worst;
  for (const int axis : {1, actual.rank() - 1}) {
    const std::int64_t channels = actual.extents()[axis];
    if (channels == 1 || channels == actual.size()) continue;
    const WorstChannel candidate = worst_along(axis, actual, reference);
    if (!worst || candidate.relative_error > worst->relative_error) worst = candidate;
  }
  return worst;
}

/// A channel that is far off, by more than the rounding of the larger values around it.
bool hides_an_error(const WorstChannel& channel, double largest_reference) {
  return channel.relative_error > 100 * default_tolerance &&
         channel.max_error > default_tolerance / 100 * largest_reference;
}

std::optional<std::string> triviality_of(const Tensor& reference, const Statistics& values) {
  if (reference.size() == 0) return "it is empty";
  if (values.finite == 0) return "it has no finite value";
  if (reference.size() > 1 && values.finite == reference.size() && values.min == values.max) {
    return "it is constant: every element is " + format_element(reference, 0);
  }
  return std::nullopt;
}

}  // namespace

Comparison compare(std::string output, const Tensor& actual, const Tensor& reference,
                   const Tolerance& tolerance) {
  Comparison result{.output = std::move(output), .type = actual.type()};
  if (actual.extents() != reference.extents()) {
    result.difference = fmt::format("its shape is {}, but the reference's is {}",
                                    to_string(actual.extents()), to_string(reference.extents()));
    result.max_error = result.relative_error = infinity;
    return result;
  }

  const Statistics values = statistics_of(reference);
  const double largest = std::max(std::abs(values.min), std::abs(values.max));
  std::int64_t worst_index = 0;
  double worst_excess = 0;
  for (std::int64_t i = 0; i < actual.size(); ++i) {
    const double error = error_at(actual, reference, i);
    const double allowed =
        allowed_error(tolerance, actual.dtype(), reference.double_at(i), largest);
    result.max_error = std::max(result.max_error, error);
    if (error <= allowed) continue;
    ++result.mismatches;
    if (error - allowed > worst_excess) {
      worst_excess = error - allowed;
      worst_index = i;
    }
  }
  result.relative_error = ratio(result.max_error, largest);
  if (result.mismatches > 0) {
    result.difference = fmt::format(
        "it differs in {} of {} elements; at {} it is {}, but the reference is {}",
        result.mismatches, actual.size(), to_string(position_of(worst_index, actual.extents())),
        format_element(actual, worst_index), format_element(reference, worst_index));
  }

  if (is_float(actual.dtype())) result.worst_channel = find_worst_channel(actual, reference);
  if (result.agrees() && result.worst_channel && hides_an_error(*result.worst_channel, largest)) {
    result.warnings.push_back(fmt::format(
        "channel {} of axis {} is off by {:.1e} of its own size, which larger channels hide",
        result.worst_channel->index, result.worst_channel->axis,
        result.worst_channel->relative_error));
  }
  if (const auto triviality = triviality_of(reference, values)) {
    result.warnings.push_back(*triviality + ", so agreeing proves little");
  }
  return result;
}

}  // namespace hardtack
