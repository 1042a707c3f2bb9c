#include "package/manifest.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "package/accuracy_json.h"
#include "package/stored_json.h"
#include "support/error.h"
#include "support/files.h"
#include "support/sha256.h"
#include "support/text.h"

namespace hardtack {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

// nlohmann-json finds these by their names.

static void to_json(Json& json, const ManifestAxis& axis) {
  if (axis.extent) {
    json = *axis.extent;
    return;
  }
  json = {{"label", axis.label},
          {"min", axis.min},
          {"typical", axis.typical},
          {"max", axis.max ? Json(*axis.max) : Json()}};
}

static void from_json(const StoredJson& json, ManifestAxis& axis) {
  if (!json.is_object()) {
    axis.extent = json.get<std::int64_t>();
    return;
  }
  json.at("label").get_to(axis.label);
  json.at("min").get_to(axis.min);
  json.at("typical").get_to(axis.typical);
  if (!json.at("max").is_null()) axis.max = json.at("max").get<std::int64_t>();
}

static void to_json(Json& json, const ManifestPort& port) {
  json = {{"name", port.name}, {"type", to_string(port.dtype)}, {"shape", port.axes}};
  if (port.kind != PortKind::tensor) json["kind"] = name_of(port.kind);
  if (port.fed_by) json["fed_by"] = *port.fed_by;
  if (!port.pixels.empty()) json["pixels"] = port.pixels;
}

static void from_json(const StoredJson& json, ManifestPort& port) {
  json.at("name").get_to(port.name);
  json.at("shape").get_to(port.axes);
  if (json.contains("fed_by")) port.fed_by = json.at("fed_by").get<std::string>();
  port.pixels = json.value("pixels", "");
  const std::string type = json.at("type");
  const std::optional<DType> dtype = dtype_from_name(type);
  if (!dtype) throw UserError("'{}' is no element type", type);
  port.dtype = *dtype;
  const std::optional<PortKind> kind = port_kind_from_name(json.value("kind", "tensor"));
  if (!kind) throw UserError("'{}' is of an unknown kind", port.name);
  port.kind = *kind;
}

static std::vector<ManifestPort> read_ports(const StoredJson& json) {
  auto ports = json.get<std::vector<ManifestPort>>();
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const bool has_shapes = i + 1 < ports.size() && ports[i + 1].kind == PortKind::shapes;
    if (is_packed(ports[i].kind) != has_shapes) {
      throw UserError("the kind of '{}' does not fit the next port", ports[i].name);
    }
  }
  return ports;
}

// Builds remove the files that they replace, so a path must not lead elsewhere.
static void check_path(const std::string& path) {
  const auto leads_elsewhere = [](const std::string& part) {
    return part.empty() || part == "." || part == ".." || part.find('\0') != std::string::npos;
  };
  if (std::ranges::any_of(split(path, '/'), leads_elsewhere)) {
    throw UserError("'{}' is not a path inside the folder", printable(path));
  }
}

static void to_json(Json& json, const ManifestFile& file) {
  json = {{"path", file.path}, {"bytes", file.bytes}, {"sha256", file.sha256}};
}

static void from_json(const StoredJson& json, ManifestFile& file) {
  json.at("path").get_to(file.path);
  json.at("bytes").get_to(file.bytes);
  json.at("sha256").get_to(file.sha256);
  check_path(file.path);
}

static void to_json(Json& json, const ManifestOptions& options) {
  json = {{"emit", options.emit},    {"shape", options.shapes}, {"dim", options.dims},
          {"fix", options.fixed},    {"from", options.from},    {"to", options.to},
          {"state", options.states}, {"op", options.operators}, {"cc", options.cc}};
  if (!options.chain.empty()) json["chain"] = options.chain;
  if (!options.plugins.empty()) json["plugin"] = options.plugins;
  json["precision"] = options.precision;
  if (!options.calibration.empty()) json["calibration"] = options.calibration;
  if (!options.weights.empty()) json["weights"] = options.weights;
  if (!options.optimize.empty()) json["optimize"] = options.optimize;
  if (!options.tuning.empty()) json["tuning"] = options.tuning;
  if (!options.cuda_arch.empty()) json["cuda-arch"] = options.cuda_arch;
  if (options.pixels.empty()) return;
  json["pixels"] = options.pixels;
  json["model-pixels"] = options.model_pixels;
  json["mean"] = options.means;
  json["scale"] = options.scales;
  json["resize"] = options.resizes;
}

static void from_json(const StoredJson& json, ManifestOptions& options) {
  json.at("emit").get_to(options.emit);
  json.at("shape").get_to(options.shapes);
  json.at("dim").get_to(options.dims);
  const std::vector<std::string> none;
  options.fixed = json.value("fix", none);
  options.from = json.value("from", none);
  options.to = json.value("to", none);
  options.states = json.value("state", none);
  options.operators = json.value("op", none);
  options.chain = json.value("chain", none);
  options.plugins = json.value("plugin", none);
  options.pixels = json.value("pixels", none);
  options.model_pixels = json.value("model-pixels", none);
  options.means = json.value("mean", none);
  options.scales = json.value("scale", none);
  options.resizes = json.value("resize", none);
  options.precision = json.value("precision", "f32");
  options.calibration = json.value("calibration", "");
  options.weights = json.value("weights", "");
  options.optimize = json.value("optimize", "");
  options.tuning = json.value("tuning", "");
  options.cuda_arch = json.value("cuda-arch", std::vector<int>());
  json.at("cc").get_to(options.cc);
}

static void to_json(Json& json, const ManifestStep& step) {
  json = {{"kernel", step.kernel},         {"kind", step.kind},
          {"nodes", step.nodes},           {"result", step.result},
          {"operations", step.operations}, {"bytes", step.bytes}};
  if (step.compute_units > 0) json["compute_units"] = step.compute_units;
}

static void from_json(const StoredJson& json, ManifestStep& step) {
  json.at("kernel").get_to(step.kernel);
  json.at("kind").get_to(step.kind);
  json.at("nodes").get_to(step.nodes);
  json.at("result").get_to(step.result);
  json.at("operations").get_to(step.operations);
  json.at("bytes").get_to(step.bytes);
  step.compute_units = json.value("compute_units", std::int64_t{0});
}

static void to_json(Json& json, const ManifestProgram& program) {
  json["transactions"] = program.transactions;
  json["compute_units"] = program.compute_units;
  json["program_bytes"] = program.program_bytes;
  json["weights_accounts"] = program.weights_accounts;
  json["rent_lamports"] = program.rent_lamports;
  json["run_bytes"] = program.run_bytes;
  json["run_rent_lamports"] = program.run_rent_lamports;
}

static void from_json(const StoredJson& json, ManifestProgram& program) {
  json.at("transactions").get_to(program.transactions);
  json.at("compute_units").get_to(program.compute_units);
  json.at("program_bytes").get_to(program.program_bytes);
  json.at("weights_accounts").get_to(program.weights_accounts);
  json.at("rent_lamports").get_to(program.rent_lamports);
  json.at("run_bytes").get_to(program.run_bytes);
  json.at("run_rent_lamports").get_to(program.run_rent_lamports);
}

static void to_json(Json& json, const ManifestModel& model) {
  json["name"] = model.name;
  json["model_sha256"] = model.model_sha256;
  json["source_sha256"] = model.source_sha256;
  json["hardtack_version"] = model.hardtack_version;
  json["isa"] = model.isa;
  json["compiler"] = model.compiler;
  json["options"] = model.options;
  json["inputs"] = model.inputs;
  json["outputs"] = model.outputs;
  json["weights_bytes"] = model.weights_bytes;
  json["workspace_bytes"] = model.workspace_bytes;
  if (model.most_workspace_bytes) json["most_workspace_bytes"] = *model.most_workspace_bytes;
  if (model.solana) json["solana"] = *model.solana;
  if (model.accuracy) json["accuracy"] = *model.accuracy;
  json["files"] = model.files;
  json["steps"] = model.steps;
}

static void from_json(const StoredJson& json, ManifestModel& model) {
  json.at("name").get_to(model.name);
  if (model.name != c_identifier(model.name))
    throw UserError("'{}' is not a model's name", model.name);
  json.at("model_sha256").get_to(model.model_sha256);
  json.at("source_sha256").get_to(model.source_sha256);
  json.at("hardtack_version").get_to(model.hardtack_version);
  json.at("isa").get_to(model.isa);
  json.at("compiler").get_to(model.compiler);
  json.at("options").get_to(model.options);
  model.inputs = read_ports(json.at("inputs"));
  model.outputs = read_ports(json.at("outputs"));
  json.at("weights_bytes").get_to(model.weights_bytes);
  json.at("workspace_bytes").get_to(model.workspace_bytes);
  if (json.contains("most_workspace_bytes"))
    model.most_workspace_bytes = json.at("most_workspace_bytes").get<std::int64_t>();
  if (json.contains("solana")) model.solana = json.at("solana").get<ManifestProgram>();
  if (json.contains("accuracy")) model.accuracy = json.at("accuracy").get<Accuracy>();
  json.at("files").get_to(model.files);
  json.at("steps").get_to(model.steps);
}

static void to_json(Json& json, const ManifestPackage& package) {
  json = {{"kind", package.kind},
          {"name", package.name},
          {"models", package.models},
          {"files", package.files}};
  if (!package.links.empty()) json["links"] = package.links;
}

static void from_json(const StoredJson& json, ManifestPackage& package) {
  json.at("kind").get_to(package.kind);
  json.at("name").get_to(package.name);
  json.at("models").get_to(package.models);
  json.at("files").get_to(package.files);
  package.links = json.value("links", Links());
  for (const auto& [path, target] : package.links) check_path(path);
}

static void from_json(const StoredJson& json, Manifest& manifest) {
  json.at("target").get_to(manifest.target);
  json.at("models").get_to(manifest.models);
  if (json.contains("packages")) {
    json.at("packages").get_to(manifest.packages);
    return;
  }
  // Without the list, any of a model's files may belong to any of its kinds.
  for (const ManifestModel& model : manifest.models) {
    std::vector<std::string> paths;
    for (const ManifestFile& file : model.files) paths.push_back(file.path);
    for (const std::string& kind : model.options.emit)
      manifest.packages.push_back({kind, model.name, {model.name}, paths});
  }
}

std::string fingerprint(const ManifestOptions& options) {
  const std::vector<std::uint8_t> bytes = Json::to_cbor(options);  // It keeps any bytes of a text.
  return sha256(std::as_bytes(std::span(bytes)));
}

Manifest read_manifest(const fs::path& folder) {
  const fs::path path = folder / manifest_file;
  const std::string text = read_file(path);
  int format = 0;
  try {
    const StoredJson json = parse_stored_json(text);
    json.at("format").get_to(format);
    if (format == manifest_format) return json.get<Manifest>();
  } catch (const std::exception& error) {
    throw UserError("{} is damaged, or is not hardtack's: {}", printable(path.string()),
                    printable(error.what()))
        .with_hint("remove it and build again, or use another folder");
  }
  throw UserError("{} is in format {}, and this hardtack knows format {}", printable(path.string()),
                  format, manifest_format)
      .with_hint("use the hardtack that wrote it, or build in another folder");
}

void write_manifest(const fs::path& folder, const Manifest& manifest) {
  const Json json = {{"format", manifest_format},
                     {"target", manifest.target},
                     {"models", manifest.models},
                     {"packages", manifest.packages}};
  write_file(folder / manifest_file,
             json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n");
}

}  // namespace hardtack
