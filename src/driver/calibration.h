// What a reduced precision on a CPU settles before a build, and the record that holds it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "driver/model_source.h"
#include "package/manifest.h"
#include "passes/quantize/quantize.h"

namespace hardtack {

/// With the model's files, it decides every byte of the quantised graph.
struct Calibration {
  struct LayerChoice {
    std::string name;
    std::int64_t weights = 0;
    Precision precision = Precision::f32;
  };

  std::string model_sha256;  ///< Of all its files, and of the values that --fix gives.
  Precision precision = Precision::int8;
  std::vector<std::string> keep_float;
  Accuracy accuracy;
  std::vector<LayerChoice> layers;
  std::vector<ActivationPlan> activations;  ///< None if only the weights are quantised.
};

/// A change to a model, for a build that is made to measure it.
struct Probe {
  std::string key;  ///< Stands for the change in the cache.
  std::function<Model(Model)> change;
};

/// A record is called NAME and this.
inline constexpr std::string_view record_suffix = ".calibration.json";

std::string print_record(const Calibration& calibration);

/// Whether the file begins as a record does. Samples may be JSON too.
bool is_record(const std::filesystem::path& file);

/// Throws UserError if it is damaged or of another format.
Calibration read_record(const std::filesystem::path& file);

/// Throws UserError if the graph does not have the layers that were calibrated.
[[nodiscard]] Graph apply_calibration(const Graph& imported, const Calibration& calibration);

/// Whether a build of the model for the target takes a Calibration.
bool needs_calibration(const ModelSource& source, const Target& target);

/// For a value of --calibrate: that file, or the files under that folder.
std::vector<std::filesystem::path> files_of_samples(const std::filesystem::path& given);

}  // namespace hardtack
