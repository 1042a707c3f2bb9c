#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/model.h"

namespace hardtack {

/// The sizes that the user allows an axis. It is fixed if min equals max.
struct SizeRange {
  std::int64_t min = 0;
  std::int64_t max = 0;
  std::optional<std::int64_t> typical;
};

struct ImportOptions {
  /// --shape, by input name. It wins over `dims`.
  std::vector<std::pair<std::string, std::vector<SizeRange>>> shapes;
  /// --dim, by label.
  std::vector<std::pair<std::string, SizeRange>> dims;
};

/// Reads a model of any known format into an unoptimised graph. Throws UserError for a bad file,
/// and for options that name what the model does not have.
Model import_model(const std::filesystem::path& path, const ImportOptions& options);

/// Every file that import_model() would read, found without building the graph.
std::vector<std::filesystem::path> model_files(const std::filesystem::path& path);

/// An input as the file declares it. Type and shape are those of each tensor that it holds.
struct DeclaredInput {
  std::string name;
  DType dtype = DType::f32;
  /// Absent if the file gives no rank. An axis that is not fixed is -1.
  std::optional<Extents> extents;
  /// For each axis of `extents`, the name of a dynamic one, or "".
  std::vector<std::string> labels;
  PortKind kind = PortKind::tensor;
};

std::vector<DeclaredInput> declared_inputs(const std::filesystem::path& path);

/// Reads a file that holds one ONNX TensorProto, giving its name and data.
std::pair<std::string, Tensor> read_onnx_tensor(const std::filesystem::path& path);

/// Reads a SequenceProto or an OptionalProto, as `kind` says. It gives nothing if that is absent.
std::optional<std::vector<Tensor>> read_onnx_tensors(const std::filesystem::path& path,
                                                     PortKind kind);

}  // namespace hardtack
