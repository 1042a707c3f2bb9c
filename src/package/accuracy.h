#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hardtack {

/// How far an output in reduced precision is from that in f32. docs/quantisation.md defines it.
struct OutputError {
  struct Channel {
    int axis = 0;
    std::int64_t index = 0;
    double error = 0;
  };

  std::string output;
  bool is_float = true;  ///< Otherwise `error` is the share of its elements that differ.
  double error = 0;
  std::optional<Channel> worst_channel;
};

/// A layer that has more bits than --precision says.
struct KeptLayer {
  std::string name;
  std::string precision;
  /// The error that it would cause by itself. Absent if --keep-float named it.
  std::optional<double> error;
};

/// What a reduced precision does to a model on a CPU.
struct Accuracy {
  std::int64_t layers = 0;  ///< With weights that can be quantised.
  std::vector<KeptLayer> kept;
  bool is_seeded = false;    ///< There were no samples, so only the weights are quantised.
  std::int64_t samples = 0;  ///< That the errors were measured on.
  double max_error = 0;
  std::vector<OutputError> outputs;
};

}  // namespace hardtack
