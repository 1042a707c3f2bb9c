#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "driver/compiled_model.h"

namespace hardtack {

struct PortSummary {
  std::string name;
  TensorType type;  ///< Of a sequence or an optional, only the element type.
  PortKind kind = PortKind::tensor;
  // Of an input that is a frame.
  std::string pixels;
  std::string preprocessing;
};

struct OperatorCount {
  std::string op_type;
  std::int64_t count = 0;
};

/// What a model is and what it costs. All text in it is untrusted.
struct Inspection {
  std::string name;
  std::string target;
  std::string sha256;
  Metadata properties;
  Metadata metadata;
  std::vector<PortSummary> inputs;
  std::vector<PortSummary> outputs;
  /// The model's own operators that take part in a run, commonest first.
  std::vector<OperatorCount> operators;
  std::int64_t operations = 0;  ///< At the typical sizes.
  Report report;
  std::optional<Footprint> microcontroller;  ///< If the target is one.
  std::optional<std::string> misfit;         ///< Why the target cannot hold it.
};

/// Compiles as far as the memory plan, which needs no C compiler.
Inspection inspect(const ModelSource& source, const Target& target);
Inspection inspect(const ModelSource& source, const Target& target, const CompiledModel& compiled);

/// The model as text, after one stage of compiling. Throws UserError, listing the stages, if there
/// is none of this name.
std::string print_stage(const ModelSource& source, const Target& target, const std::string& stage);

}  // namespace hardtack
