// For runners that call a model once for each step of a stream.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "package/manifest.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// The data for each input of a model, for one step or for those of a stream.
class StreamData {
 public:
  /// Both must outlive it.
  StreamData(const ManifestModel& model, const NamedTensors& data);

  bool is_stacked() const { return stacked_.has_value(); }
  std::int64_t steps() const { return stacked_.value_or(1); }

  /// Gives nothing for state that starts from a reset, or that the step before gave.
  std::optional<Tensor> input(std::size_t position, std::int64_t step) const;

  /// The outputs of the whole run, from the value of each output at each step.
  NamedTensors gather(const std::vector<std::vector<Tensor>>& history) const;

  /// For messages.
  std::string shapes() const;

 private:
  bool holds_steps(std::size_t position) const;

  const ManifestModel& model_;
  std::vector<const NamedTensor*> inputs_;  ///< Null for state that starts from a reset.
  std::optional<std::int64_t> stacked_;
};

}  // namespace hardtack
