#include "import/import.h"

#include "import/chain.h"
#include "import/foreign_formats.h"
#include "import/model_path.h"
#include "import/nodes.h"
#include "import/onnx/model_file.h"
#include "import/paddle/model_file.h"
#include "import/pixels/frames.h"
#include "import/states.h"
#include "import/with_file.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

/// `open` makes the reader of one model, under options that outlive it.
template <typename Open, typename Read>
auto with_frames(const ImportOptions& options, const Open& open, const Read& read) {
  const Frames frames(options, [&](const ImportOptions& plain) { return open(plain).inputs(); });
  return read(open(frames.model_options()), frames);
}

template <typename Read>
auto with_model(const fs::path& path, const ImportOptions& options, const Read& read) {
  if (const std::optional<paddle::Location> location = paddle::locate(path)) {
    return with_file(location->graph, [&](const MappedFile& file) {
      const auto open = [&](const ImportOptions& chosen) {
        return paddle::ModelFile(*location, file, chosen);
      };
      return with_frames(options, open, read);
    });
  }
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    throw UserError("{}: this is a folder, not an ONNX model, and it holds no Paddle model",
                    path.string())
        .with_hint("give the .onnx file itself; convert a TensorFlow SavedModel with tf2onnx");
  }
  return with_file(path, [&](const MappedFile& file) {
    refuse_foreign_format(file.text(), "an ONNX model");
    const auto open = [&](const ImportOptions& chosen) {
      return onnx::ModelFile(path, file, chosen);
    };
    return with_frames(options, open, read);
  });
}

}  // namespace

std::vector<std::string_view> changing_flags(const ImportOptions& options) {
  const std::pair<std::string_view, bool> changes[] = {
      {"--fix", !options.fixed.empty()},    {"--from", !options.from.empty()},
      {"--to", !options.to.empty()},        {"--op", !options.operators.empty()},
      {"--state", !options.states.empty()}, {"--pixels", !options.pixels.empty()},
      {"--chain", !options.chain.empty()}};
  std::vector<std::string_view> flags;
  for (const auto& [flag, is_given] : changes) {
    if (is_given) flags.push_back(flag);
  }
  return flags;
}

Model import_model(const fs::path& path, const ImportOptions& options) {
  if (!options.chain.empty()) return import_chain(path, options);
  return with_model(path, options, [&](const ModelReader& file, const Frames& frames) {
    Model model = frames.apply(file.import());
    model.states = find_states(model, options);
    return model;
  });
}

std::vector<fs::path> model_files(const fs::path& path, const ImportOptions& options) {
  if (!options.chain.empty()) return chain_files(path, options);
  return with_model(path, options,
                    [](const ModelReader& file, const Frames&) { return file.files(); });
}

FileDetails file_details(const fs::path& model) {
  return with_model(model, {},
                    [](const ModelReader& file, const Frames&) { return file.details(); });
}

ModelNames model_names(const fs::path& path) {
  return with_model(path, {}, [](const ModelReader& file, const Frames&) { return file.names(); });
}

std::vector<NodeResult> node_results(const fs::path& path, const ImportOptions& options) {
  if (!options.chain.empty()) return chain_results(path, options);
  return with_model(path, options,
                    [](const ModelReader& file, const Frames&) { return file.results(); });
}

std::vector<DeclaredInput> declared_inputs(const fs::path& path, const ImportOptions& options) {
  if (!options.chain.empty()) return chain_inputs(path, options);
  return with_model(path, options, [](const ModelReader& file, const Frames& frames) {
    return frames.apply(file.inputs());
  });
}

bool is_paddle_model(const fs::path& path) { return paddle::locate(path).has_value(); }

std::string default_model_name(const fs::path& path) {
  const std::optional<paddle::Location> location = paddle::locate(path);
  return location ? location->name() : path.stem().string();
}

}  // namespace hardtack
