// What the user says of one model, and what follows from that before it is read.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "import/import.h"
#include "passes/precision.h"
#include "target/chooser.h"
#include "target/target.h"
#include "toolchain/cuda_options.h"

namespace hardtack {

struct Calibration;
struct Probe;

/// What the user asks of a reduced precision on a CPU.
struct CalibrationRequest {
  std::vector<std::filesystem::path>
      files;  ///< --calibrate: samples, folders of them, or a record.
  std::vector<std::string> keep_float;
  std::optional<double> max_error;
};

/// What --tune found, for each processor.
using Tuning = std::map<std::string, Picks>;

/// A MODEL of the command line, with the options that go with it.
struct ModelSource {
  std::filesystem::path path;
  std::string name;  ///< As the user gave it; empty to take it from the path.
  ImportOptions import;
  std::optional<Precision> precision;  ///< Absent for the target's usual one.
  CalibrationRequest request;
  std::shared_ptr<const Calibration> calibration;  ///< The answer to it, which a build needs.
  std::shared_ptr<const Probe> probe;              ///< Only in a build that measures the model.
  std::optional<bool> optimize_size;               ///< Absent for the target's usual choice.
  std::filesystem::path tuning;                    ///< The file that --tune writes; may be empty.
  Tuning tuned;                                    ///< What it holds.
  /// Puts the weights in accounts of at most this size, even if a Solana program could hold them.
  std::optional<std::int64_t> weights_account_bytes;
  CudaOptions cuda;
  /// The user's own file, if `path` is a conversion of it. `lease` keeps that in the cache.
  std::filesystem::path converted_from;
  std::shared_ptr<const void> lease;
  std::vector<ModelSource> converted_pieces;  ///< The later pieces of a chain that are such.

  const std::filesystem::path& given_path() const {
    return converted_from.empty() ? path : converted_from;
  }
};

/// The given name, which must be a usable C identifier, or if it is empty one made from `fallback`.
std::string checked_name(const std::string& given, const std::string& fallback);

/// NAME: the given one, or one made from the file's name.
std::string model_name(const ModelSource& source);

/// Throws UserError for an option that the target lacks.
void check_options(const ModelSource& source, const Target& target);

/// The given one, or the target's usual one.
Precision precision_of(const ModelSource& source, const Target& target);

/// The target as --optimize, --cuda-arch and the tuning change it.
Target target_for(const ModelSource& source, Target target);

}  // namespace hardtack
