// onnxruntime,wheel: a Python package called onnxruntime that holds the models.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "import/model_path.h"
#include "package/declaration.h"
#include "package/package.h"
#include "package/wheel_writer.h"
#include "runtime/onnxruntime/releases.h"
#include "support/error.h"
#include "support/sha256.h"
#include "support/text.h"

namespace hardtack {
namespace {

using Json = nlohmann::json;

constexpr std::string_view description = R"(# Not ONNX Runtime

This package has the interface of `onnxruntime`, and runs only the models that hardtack compiled
into it. It knows each by the SHA-256 of its file:

)";

void check_ports(const std::string& model, const std::vector<ManifestPort>& ports) {
  for (const ManifestPort& port : ports) {
    if (port.dtype == DType::f16 || !is_storage_only(port.dtype)) continue;
    throw UserError("'{}' of {} is {}, which ONNX Runtime's Python interface has no array for",
                    printable(port.name), model, port.dtype)
        .with_hint("cast it from or to one of NumPy's types in the model");
  }
}

void check_model(const ModelFiles& model) {
  if (is_paddle_model(model.source)) {
    throw UserError("{} is a Paddle model, which no application gives to ONNX Runtime", model.name)
        .with_hint("give the ONNX file that the application loads");
  }
  check_ports(model.name, model.description.inputs);
  check_ports(model.name, model.description.outputs);
}

Json details_json(const ModelFiles& model) {
  const FileDetails details = file_details(model.source);
  Json files = Json::object();
  for (const auto& [location, path] : details.data_files) files[location] = sha256_of_file(path);
  return {{"data_files", files}, {"declared", Json::parse(print_declaration(details))}};
}

}  // namespace

void make_onnxruntime_wheel(const PackageInput& input, const std::filesystem::path& out) {
  const std::string version =
      input.runtime_version.empty() ? ORT_CLAIMED_VERSION : input.runtime_version;
  const std::string info = onnxruntime_build_info(input);
  Wheel wheel{.distribution = "onnxruntime",
              .version = version + "+hardtack",
              .summary = fmt::format("A stand-in for ONNX Runtime, made by {}.", info),
              .description = std::string(description),
              .package = "onnxruntime",
              .runtime_folders = {"ort"}};
  Json catalogue = {{"version", version}, {"build_info", info}};
  for (const ModelFiles& model : input.models) {
    check_model(model);
    catalogue["models"][model.name] = details_json(model);
    wheel.description += fmt::format("    {}  {}\n", model.description.model_sha256, model.name);
  }
  wheel.add_from_runtime("stand_ins/onnxruntime", wheel.package);
  wheel.files["onnxruntime/_catalogue.json"] =
      catalogue.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  write_wheel(std::move(wheel), input, out);
}

}  // namespace hardtack
