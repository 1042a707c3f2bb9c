#include "cli/glow/model_compiler.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/glow/machines.h"
#include "driver/build.h"
#include "driver/pytorch.h"
#include "package/licence.h"
#include "run/calibrate/calibrate.h"
#include "run/signature.h"
#include "support/files.h"
#include "support/parse_number.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<std::string_view, DType> input_types[] = {
    {"float", DType::f32}, {"float16", DType::f16}, {"bfloat16", DType::bf16},
    {"int32", DType::i32}, {"int64", DType::i64},   {"bool", DType::boolean}};

std::string required(const GlowOptions& options, std::string_view name) {
  if (!options.value(name).empty()) return options.value(name);
  throw UserError("-{} is missing", name)
      .with_hint("write model-compiler -model=net.onnx -emit-bundle=out; -help lists the options");
}

fs::path model_path(const GlowOptions& options) {
  fs::path path = required(options, "model");
  std::error_code ignored;
  if (options.values("model").size() > 1 || fs::exists(path / "predict_net.pb", ignored)) {
    throw UserError("hardtack does not read Caffe2 models")
        .with_hint("convert it to ONNX, with caffe2.python.onnx.frontend from PyTorch 1.x");
  }
  return path.has_filename() ? path : path.parent_path();
}

std::optional<SizeRange> parse_size(std::string text) {
  std::erase(text, ' ');
  const std::int64_t size = parse_number<std::int64_t>(text).value_or(0);
  if (size <= 0) return std::nullopt;
  return SizeRange{size, size};
}

/// Scripts define the same symbols for many models, so one that this model lacks is no error.
void define_symbol(const std::string& text, ModelSource& source) {
  const std::size_t comma = text.rfind(',');
  const auto size = comma == std::string::npos ? std::nullopt : parse_size(text.substr(comma + 1));
  if (!size) {
    throw UserError("-onnx-define-symbol={}: a name and a size above 0 are needed", text)
        .with_hint("write it as -onnx-define-symbol=batch,1");
  }
  const std::string label = text.substr(0, comma);
  if (!label.empty() && model_names(source.path).labels.contains(label))
    source.import.dims.emplace_back(label, *size);
}

const DeclaredInput& input_named(const std::string& name,
                                 const std::vector<DeclaredInput>& inputs) {
  const auto found = std::ranges::find(inputs, name, &DeclaredInput::name);
  if (found != inputs.end()) return *found;
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const DeclaredInput& input : inputs) names.push_back(input.name);
  throw UserError("-model-input names '{}', which is not an input", name)
      .with_hint("the model's inputs are {}", fmt::join(names, ", "));
}

/// NAME, or NAME,TYPE,[D,...].
void describe_input(const std::string& text, ModelSource& source) {
  const std::vector<std::string> parts = split(text, ',');
  const DeclaredInput input = input_named(parts[0], inputs_of(source));
  if (parts.size() == 1) return;
  if (std::ranges::count(input_types, std::pair<std::string_view, DType>(parts[1], input.dtype)) ==
      0) {
    throw UserError("-model-input={}: the model has '{}' as {}", text, input.name, input.dtype)
        .with_hint("an input keeps its type; leave -model-input out to take it from the model");
  }
  const auto malformed = [&] {
    return UserError("-model-input={}: a shape in brackets must follow the type", text)
        .with_hint("write it as -model-input=data,float,[1,3,224,224]");
  };
  if (parts.size() < 3 || !parts[2].starts_with('[') || !text.ends_with(']')) throw malformed();
  const std::size_t start = text.rfind('[') + 1;
  std::vector<SizeRange> shape;
  for (const std::string& digits : split(text.substr(start, text.size() - start - 1), ',')) {
    const std::optional<SizeRange> size = parse_size(digits);
    if (!size) throw malformed();
    shape.push_back(*size);
  }
  source.import.shapes.emplace_back(input.name, shape);
}

void check_fixed(const DeclaredInput& input) {
  if (!input.extents) {
    throw UserError("the model does not give the shape of '{}'", input.name)
        .with_hint("give it, as in -model-input={},float,[1,3,224,224]", input.name);
  }
  const auto axis =
      static_cast<std::size_t>(std::ranges::find(*input.extents, -1) - input.extents->begin());
  if (axis == input.extents->size()) return;
  UserError error("a bundle has fixed shapes, but axis {} of '{}' is not fixed", axis, input.name);
  if (input.labels[axis].empty())
    throw std::move(error).with_hint("give its shape with -model-input={},TYPE,[...]", input.name);
  throw std::move(error).with_hint("give its size, as in -onnx-define-symbol={},1",
                                   input.labels[axis]);
}

ModelSource model_source(const GlowOptions& options) {
  // The code is the same whatever the network is called.
  ModelSource source{.path = model_path(options), .name = "bundle"};
  convert_if_pytorch(source, "");
  source.import.may_change_batch = true;
  source.precision = parse_precision(options.value("precision", "f32"));
  for (const std::string& text : options.values("onnx-define-symbol")) define_symbol(text, source);
  for (const std::string& text : options.values("model-input")) describe_input(text, source);
  std::ranges::for_each(inputs_of(source), check_fixed);
  check_exported_ranges(source);
  return source;
}

glow::BundleOptions bundle_options(const GlowOptions& options) {
  const std::string name = options.value("network-name", model_path(options).stem().string());
  if (name.empty()) throw ErrorWithStatus<1>("-network-name must not be empty");  // As in Glow.
  return {.api = glow::parse_api(options.value("bundle-api", "static")),
          .network_name = name,
          .entry_name = options.value("main-entry-name")};
}

}  // namespace

int run_model_compiler(std::span<const char* const> words) {
  const GlowOptions options(words);
  if (options.has("help") || options.has("version")) {
    fmt::print("{}", options.has("help") ? GlowOptions::help() : "hardtack " HARDTACK_VERSION "\n");
    return 0;
  }
  if (const std::string backend = options.value("backend", "CPU"); backend != "CPU")
    throw UserError("-backend={} cannot make a bundle", backend).with_hint("use -backend=CPU");
  const BuildOptions build{.target = glow_target(options),
                           .kinds = {"glow"},
                           .cc = options.value("cc"),
                           .bundle = bundle_options(options)};
  const fs::path folder = required(options, "emit-bundle");
  const Built built =
      build_in_cache(calibrated(model_source(options), {&build.target, 1}, ""), build);
  make_folders(folder);
  // The folder is the user's own, and gets Glow's files alone.
  for (const ManifestFile& file : files_without_licence(built.model)) {
    copy_file_atomically(built.folder / file.path, folder / file.path);
    if (options.has("verbose"))
      note(fmt::format("{}, for {}", printable((folder / file.path).string()), built.target));
  }
  return 0;
}

}  // namespace hardtack::cli
