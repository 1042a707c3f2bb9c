// All that the driver does differently for each back end. Each has a file of its own here.
#pragma once

#include <memory>
#include <span>

#include "backend/planned_model.h"
#include "driver/model_build.h"

namespace hardtack {

/// What a back end is to write, and where.
struct ModelJob {
  const ModelSource& source;
  const Target& target;
  const Toolchain* toolchain;  ///< Null if no package needs a compiler.
  bool is_for_bundle;  ///< A Glow bundle needs only the C, which it compiles in its own way.
  const ModelFiles& files;
  const StepReporter& report;
  ModelDemands demands = {};
};

struct BackEnd {
  std::span<const Precision> precisions;  ///< The first is the usual one.
  bool has_accounts = false;              ///< Whether --weights means anything.
  std::string_view source_suffix = ".c";
  std::unique_ptr<PlannedModel> (*plan)(const Model& model, const ModelSource& source,
                                        const Target& target, const StageObserver& observe);
  /// The graph that it computes in a precision other than f32. Null if a Calibration decides that.
  Graph (*reduce)(const Model& model, Precision precision) = nullptr;
  /// Whether load_model() applies `reduce`. Then `plan` gets floats like any others, and may
  /// reorder their sums; otherwise `plan` reduces the model itself, and rounds as the evaluator
  /// does.
  bool reduces_on_load = false;
  /// Writes the files that packages are made from.
  ManifestModel (*build)(const ModelJob& job);
};

const BackEnd& cpu_back_end();
const BackEnd& cuda_back_end();
const BackEnd& solana_back_end();

const BackEnd& back_end_of(const Target& target);

/// Writes the source, NAME.h and the weights (NAME.c and NAME.c.weights, say), and describes them.
ManifestModel write_c(const Model& model, const PlannedModel& planned, const ModelJob& job);

/// Plans the model, writes those files and, if a package needs it, compiles NAME.o.
ManifestModel write_and_compile(const ModelJob& job);

}  // namespace hardtack
