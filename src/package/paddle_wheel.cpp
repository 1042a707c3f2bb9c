// paddle,wheel: a distribution called paddlepaddle that has paddle.inference and holds the models.
#include <fmt/format.h>

#include "import/paddle/location.h"
#include "package/package.h"
#include "package/wheel_writer.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::string_view claimed_version = "3.3.1";

constexpr std::string_view description = R"(# Not PaddlePaddle

This package has the interface of `paddle.inference`, and runs only the models that hardtack
compiled into it. It knows each by the SHA-256 of its graph followed by its weights:

)";

}  // namespace

void check_for_paddle(const std::filesystem::path& model, const ImportOptions& options) {
  const std::optional<paddle::Location> location = paddle::locate(model);
  if (!location) {
    throw UserError("--emit paddle takes only Paddle models, and {} is not one",
                    printable(model.string()))
        .with_hint("for an ONNX model, use --emit wheel or --emit onnxruntime,wheel");
  }
  if (location->parameters.empty()) {
    throw UserError("--emit paddle cannot recognise {}, which has a file for each weight",
                    printable(model.string()))
        .with_hint("save it again with paddle.static.save_inference_model()");
  }
  refuse_changes("paddle", model, options);
}

void make_paddle_wheel(const PackageInput& input, const std::filesystem::path& out) {
  const std::string version(input.runtime_version.empty() ? claimed_version
                                                          : input.runtime_version);
  Wheel wheel{.distribution = "paddlepaddle",
              .version = version + "+hardtack",
              .summary = "A stand-in for Paddle Inference, made by hardtack " HARDTACK_VERSION ".",
              .description = std::string(description),
              .package = "paddle",
              .runtime_folders = {"predictor"}};
  for (const ModelFiles& model : input.models) {
    wheel.description += fmt::format("    {}  {}\n", model.description.model_sha256, model.name);
  }
  wheel.add_from_runtime("stand_ins/paddle", wheel.package);
  wheel.files["paddle/_version.py"] = fmt::format("__version__ = \"{}\"\n", version);
  write_wheel(std::move(wheel), input, out);
}

}  // namespace hardtack
