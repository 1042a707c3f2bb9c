#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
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

/// An input that becomes a constant.
struct FixedInput {
  std::string name;
  std::string text;  ///< For people: the numbers as they were given, or the name of their file.
  Tensor value;      ///< Of the input's type and shape.
};

/// An operator whose body is an ONNX file.
struct OperatorDefinition {
  std::string domain;  ///< Empty for a standard operator.
  std::string name;
  std::filesystem::path body;
};

/// How a picture lies in a tensor.
struct PixelFormat {
  DType dtype = DType::u8;
  std::string layout;   ///< A letter for each axis, as in "nhwc".
  std::string colours;  ///< "rgb", "bgr", "rgba", "bgra" or "gray".
};

/// How a frame of any size is brought to that of the model.
enum class FrameFit : std::uint8_t { none, stretch, crop, letterbox };

/// What the user says of the picture that a model takes. What is empty is found from its shape.
struct ModelPixels {
  std::string layout;
  std::string colours;
  std::optional<std::pair<std::int64_t, std::int64_t>> size;  ///< Height and width.
};

/// An input that the caller gives as a frame, and that the model gets as (pixel - mean) * scale.
struct PixelInput {
  std::string name;
  PixelFormat frame;
  ModelPixels model;
  /// No number, one, or one for each of the model's channels.
  std::vector<double> mean;
  std::vector<double> scale;
  FrameFit fit = FrameFit::none;
};

/// A model whose inputs are the outputs of the one before it.
struct ChainedModel {
  std::filesystem::path path;
  /// The sizes that it is good for, by label, if it is not for all.
  std::vector<std::pair<std::string, SizeRange>> dims;
};

struct ImportOptions {
  /// --shape, by input name. It wins over `dims`.
  std::vector<std::pair<std::string, std::vector<SizeRange>>> shapes;
  /// --dim, by label.
  std::vector<std::pair<std::string, SizeRange>> dims;
  std::vector<FixedInput> fixed;              ///< --fix
  std::vector<std::string> from;              ///< --from: tensors that become inputs.
  std::vector<std::string> to;                ///< --to: tensors that replace the outputs.
  std::vector<OperatorDefinition> operators;  ///< --op
  /// --state: an output, and the input that it feeds.
  std::vector<std::pair<std::string, std::string>> states;
  std::vector<PixelInput> pixels;   ///< --pixels, with the options that go with it.
  std::vector<ChainedModel> chain;  ///< --chain: the models that follow this one.
  /// For a later piece of a chain: the shape that reaches each input.
  std::vector<std::pair<std::string, Shape>> fed_shapes;
  /// Lets `shapes` change an input's first axis even if the model fixes it, as Glow does.
  bool may_change_batch = false;
};

/// The flags among these that make it another model than the file's, and not only one of fewer
/// sizes.
std::vector<std::string_view> changing_flags(const ImportOptions& options);

/// Reads a model of any known format into an unoptimised graph. Throws UserError for a bad file,
/// and for options that name what the model does not have.
Model import_model(const std::filesystem::path& path, const ImportOptions& options);

/// Every file that import_model() would read, found without building the graph.
std::vector<std::filesystem::path> model_files(const std::filesystem::path& path,
                                               const ImportOptions& options);

/// The names in a model that options can refer to.
struct ModelNames {
  std::set<std::string> inputs;
  std::set<std::string> labels;  ///< Of the inputs' axes.
  std::set<std::string> tensors;
};

ModelNames model_names(const std::filesystem::path& path);

/// What the options make of an input.
enum class InputRole : std::uint8_t {
  argument,  ///< The caller gives it.
  stream,    ///< The same, in a model with state: its data may hold many steps.
  state,     ///< An output feeds it.
  fixed,     ///< It is a constant now.
  cut_off,   ///< It lies outside --from and --to.
};

/// An input as the file declares it. Type and shape are those of each tensor that it holds.
struct DeclaredInput {
  std::string name;
  DType dtype = DType::f32;
  /// Absent if the file gives no rank. An axis that is not fixed is -1.
  std::optional<Extents> extents;
  /// For each axis of `extents`, the name of a dynamic one, or "".
  std::vector<std::string> labels;
  PortKind kind = PortKind::tensor;
  InputRole role = InputRole::argument;
  Tensor fixed_value;  ///< If it is fixed.
  std::string fed_by;  ///< The name of an output, if it is state.
  /// If --pixels makes it a frame. Type and shape are then the frame's, with --shape and --dim met.
  std::optional<PixelFormat> pixels;

  /// Whether the imported model still has it.
  bool remains() const { return role != InputRole::fixed && role != InputRole::cut_off; }
};

/// The file's inputs, and then those that --from adds.
std::vector<DeclaredInput> declared_inputs(const std::filesystem::path& path,
                                           const ImportOptions& options);

}  // namespace hardtack
