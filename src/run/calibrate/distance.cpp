#include "run/calibrate/distance.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace hardtack {
namespace {

/// Stands for any error beyond it, such as a NaN that should not be.
constexpr double hopeless = 10;

/// The worst of many channels is always well above their mean.
constexpr double channel_allowance = 4;

/// With fewer, a channel may be small by chance, which says nothing of its units.
constexpr std::int64_t least_values_in_channel = 8;

/// The values of one output in one run.
struct Pair {
  Tensor found;
  Tensor expected;
};

struct Sums {
  std::int64_t count = 0;
  std::int64_t changes = 0;  ///< A value that repeats the one before it is no news.
  double last = 0;
  double values = 0;
  double squares = 0;
  double error_squares = 0;

  void add(double found, double expected) {
    if (!std::isfinite(expected)) return;
    ++count;
    changes += std::exchange(last, expected) != expected ? 1 : 0;
    values += expected;
    squares += expected * expected;
    error_squares += (found - expected) * (found - expected);
  }
};

double root_of_ratio(double error_squares, double squares) {
  if (error_squares == 0) return 0;
  const double ratio = std::sqrt(error_squares / squares);
  return ratio < hopeless ? ratio : hopeless;
}

/// Without an axis, all is one channel.
std::vector<Sums> sum_channels(std::span<const Pair> pairs, std::optional<int> axis) {
  std::vector<Sums> channels(axis ? pairs[0].expected.extents()[*axis] : 1);
  for (const Pair& pair : pairs) {
    const std::span<const std::int64_t> extents = pair.expected.extents();
    const std::int64_t stride = element_count(extents.subspan(axis ? *axis + 1 : 0));
    const double* found = pair.found.elements<double>().data();
    const double* expected = pair.expected.elements<double>().data();
    for (std::int64_t i = 0; i < pair.expected.size(); ++i)
      channels[i / stride % channels.size()].add(found[i], expected[i]);
  }
  return channels;
}

/// Among many channels some are all but dead, and nobody reads those to their last digit. Channels
/// in other units, as a detector's scores are beside its boxes, come in numbers or among few.
double least_squares_that_count(const std::vector<Sums>& channels) {
  constexpr std::size_t few = 16;
  std::vector<double> sizes;
  for (const Sums& channel : channels) {
    if (channel.squares > 0) sizes.push_back(channel.squares);
  }
  if (sizes.size() <= few) return 0;
  const auto quartile = sizes.begin() + std::ssize(sizes) / 4;
  std::ranges::nth_element(sizes, quartile);
  return *quartile;
}

std::optional<OutputError::Channel> worst_along(int axis, std::span<const Pair> pairs) {
  const std::int64_t count = pairs[0].expected.extents()[axis];
  const auto differs = [&](const Pair& pair) {
    return pair.expected.rank() != pairs[0].expected.rank() ||
           pair.expected.extents()[axis] != count;
  };
  if (count < 2 || std::ranges::any_of(pairs, differs)) return std::nullopt;
  const std::vector<Sums> channels = sum_channels(pairs, axis);
  const double floor = least_squares_that_count(channels);
  std::optional<OutputError::Channel> worst;
  for (std::int64_t i = 0; i < count; ++i) {
    const Sums& channel = channels[i];
    if (channel.changes < least_values_in_channel) continue;
    const double error = root_of_ratio(channel.error_squares, std::max(channel.squares, floor));
    if (!worst || error > worst->error) worst = {axis, i, error};
  }
  return worst;
}

void measure_floats(std::span<const Pair> pairs, OutputError& result) {
  // A shift that all values share, as logits often do, carries nothing and would hide the error.
  const Sums all = sum_channels(pairs, std::nullopt)[0];
  const double spread = all.squares - all.values * all.values / static_cast<double>(all.count);
  result.error =
      root_of_ratio(all.error_squares, spread > 1e-9 * all.squares ? spread : all.squares);
  const int rank = pairs[0].expected.rank();
  if (rank < 2) return;
  // Channels lie along axis 1 or the last axis, and nothing says which.
  for (const int axis : {1, rank - 1}) {
    const std::optional<OutputError::Channel> channel = worst_along(axis, pairs);
    if (channel && (!result.worst_channel || channel->error > result.worst_channel->error))
      result.worst_channel = channel;
  }
}

double share_that_differs(std::span<const Pair> pairs) {
  double differing = 0;
  double count = 0;
  for (const Pair& pair : pairs) {
    for (std::int64_t i = 0; i < pair.expected.size(); ++i, ++count)
      differing += pair.found.double_at(i) != pair.expected.double_at(i) ? 1 : 0;
  }
  return count > 0 ? differing / count : 0;
}

Tensor in_doubles(const Tensor& tensor) {
  Tensor wide(DType::f64, tensor.extents());
  const std::span<double> elements = wide.mutable_elements<double>();
  if (tensor.dtype() == DType::f32) {
    std::ranges::copy(tensor.elements<float>(), elements.begin());
  } else {
    for (std::int64_t i = 0; i < tensor.size(); ++i) elements[i] = tensor.double_at(i);
  }
  return wide;
}

}  // namespace

std::vector<OutputError> measure_errors(std::span<const NamedTensors> found,
                                        std::span<const NamedTensors> expected) {
  std::vector<OutputError> errors;
  for (std::size_t output = 0; output < found[0].size(); ++output) {
    const NamedTensor& first = found[0][output];
    if (first.kind == PortKind::shapes) continue;
    std::vector<Pair> pairs;
    for (std::size_t run = 0; run < found.size(); ++run) {
      const Tensor& actual = found[run][output].tensor;
      const Tensor& reference = expected[run][output].tensor;
      if (actual.extents() == reference.extents())
        pairs.push_back({in_doubles(actual), in_doubles(reference)});
    }
    OutputError result{.output = first.name, .is_float = is_float(first.tensor.dtype())};
    if (!result.is_float) result.error = share_that_differs(pairs);
    if (result.is_float && !pairs.empty()) measure_floats(pairs, result);
    // A run whose output has another shape is all wrong.
    const double share = static_cast<double>(pairs.size()) / static_cast<double>(found.size());
    result.error = share * result.error + (1 - share);
    errors.push_back(result);
  }
  return errors;
}

double overall_error(std::span<const OutputError> errors) {
  // Labels flip by chance where two scores are close, so the scores are the better guide.
  const bool has_floats = std::ranges::any_of(errors, &OutputError::is_float);
  double overall = 0;
  for (const OutputError& output : errors) {
    if (output.is_float || !has_floats) overall = std::max(overall, output.error);
    if (output.worst_channel)
      overall = std::max(overall, output.worst_channel->error / channel_allowance);
  }
  return overall;
}

}  // namespace hardtack
