#include "driver/calibration.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "driver/back_end.h"
#include "package/accuracy_json.h"
#include "package/stored_json.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

namespace {

constexpr std::string_view format_key = "hardtack_calibration";
constexpr int record_format = 1;

/// In the order of ActivationPlan::Scaling.
constexpr std::string_view scaling_names[] = {"none", "fixed", "by_row"};

/// Nine digits give any float back, where its double would be printed with seventeen.
double shortest(float value) { return Json::parse(fmt::format("{:.9g}", value)).get<double>(); }

Json numbers_json(const std::vector<float>& values) {
  Json array = Json::array();
  for (const float value : values) array.push_back(shortest(value));
  return array;
}

bool is_scale(float value) { return std::isnormal(value) && value > 0; }

bool suits(const Calibration::LayerChoice& choice, const Layer& layer) {
  return choice.weights == layer.weight_count() &&
         precision_for(layer, choice.precision) == choice.precision;
}

bool suits(const ActivationPlan& plan, Value activation) {
  const auto has_each_channel = [&](const std::vector<float>& values) {
    return activation.dim(-1) == Dim(std::ssize(values));
  };
  return plan.scaling == ActivationPlan::Scaling::none ||
         (has_each_channel(plan.means) && (plan.factors.empty() || has_each_channel(plan.factors)));
}

template <typename Choices, typename Parts>
bool all_suit(const Choices& choices, const Parts& parts) {
  return std::ranges::equal(
      choices, parts, [](const auto& choice, const auto& part) { return suits(choice, part); });
}

}  // namespace

// nlohmann-json finds these by their names.

static void to_json(Json& json, const Calibration::LayerChoice& layer) {
  json = {
      {"name", layer.name}, {"weights", layer.weights}, {"precision", to_string(layer.precision)}};
}

static void from_json(const StoredJson& json, Calibration::LayerChoice& layer) {
  json.at("name").get_to(layer.name);
  json.at("weights").get_to(layer.weights);
  layer.precision = parse_precision(json.at("precision").get<std::string>());
  if (std::ranges::count(cpu_back_end().precisions, layer.precision) == 0)
    throw UserError("a layer cannot be in {}", to_string(layer.precision));
}

static void to_json(Json& json, const ActivationPlan& plan) {
  json["scaling"] = scaling_names[static_cast<int>(plan.scaling)];
  json["scale"] = shortest(plan.scale);
  json["zero_point"] = plan.zero_point;
  json["factors"] = numbers_json(plan.factors);
  json["means"] = numbers_json(plan.means);
}

static void from_json(const StoredJson& json, ActivationPlan& plan) {
  const auto* name = std::ranges::find(scaling_names, json.at("scaling").get<std::string>());
  plan.scaling = static_cast<ActivationPlan::Scaling>(name - scaling_names);
  json.at("scale").get_to(plan.scale);
  json.at("zero_point").get_to(plan.zero_point);
  json.at("factors").get_to(plan.factors);
  json.at("means").get_to(plan.means);
  if (name == std::end(scaling_names) || !is_scale(plan.scale) || plan.zero_point < 0 ||
      plan.zero_point > 255 || !std::ranges::all_of(plan.factors, is_scale)) {
    throw UserError("an activation's scaling, scale, zero point or factor is out of range");
  }
}

std::string print_record(const Calibration& calibration) {
  Json head;
  head[std::string(format_key)] = record_format;
  head["model_sha256"] = calibration.model_sha256;
  head["precision"] = to_string(calibration.precision);
  head["keep_float"] = calibration.keep_float;
  head["accuracy"] = calibration.accuracy;
  head["layers"] = calibration.layers;
  head["activations"] = calibration.activations;
  return head.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

bool is_record(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return false;
  constexpr std::size_t beginning = 64;
  return file.string().ends_with(record_suffix) ||
         MappedFile(file).text().substr(0, beginning).find(format_key) != std::string_view::npos;
}

Calibration read_record(const fs::path& file) {
  const std::string text = read_file(file);
  int format = 0;
  try {
    const StoredJson json = parse_stored_json(text);
    json.at(std::string(format_key)).get_to(format);
    if (format == record_format) {
      Calibration calibration;
      json.at("model_sha256").get_to(calibration.model_sha256);
      calibration.precision = parse_precision(json.at("precision").get<std::string>());
      json.at("keep_float").get_to(calibration.keep_float);
      json.at("accuracy").get_to(calibration.accuracy);
      json.at("layers").get_to(calibration.layers);
      json.at("activations").get_to(calibration.activations);
      return calibration;
    }
  } catch (const std::exception& error) {
    throw UserError("the record {} is damaged: {}", printable(file.string()),
                    printable(error.what()))
        .with_hint("calibrate again from samples");
  }
  throw UserError("the record {} is in format {}, and this hardtack knows format {}",
                  printable(file.string()), format, record_format)
      .with_hint("use the hardtack that wrote it, or calibrate again from samples");
}

Graph apply_calibration(const Graph& imported, const Calibration& calibration) {
  const LayeredGraph source(imported);
  const std::vector<ActivationPlan>& plans = calibration.activations;
  if (!all_suit(calibration.layers, source.layers()) ||
      (!plans.empty() && !all_suit(plans, source.activations()))) {
    throw UserError("the model's {} layers are not the {} that the record was made for",
                    source.layers().size(), calibration.layers.size())
        .with_hint("give the --from and --to that it was made with, or calibrate from samples");
  }
  std::vector<Precision> precisions;
  for (const Calibration::LayerChoice& layer : calibration.layers)
    precisions.push_back(layer.precision);
  return quantize_layers(source, precisions, plans);
}

bool needs_calibration(const ModelSource& source, const Target& target) {
  return back_end_of(target).reduce == nullptr && precision_of(source, target) != Precision::f32;
}

std::vector<fs::path> files_of_samples(const fs::path& given) {
  std::error_code ignored;
  if (!fs::is_directory(given, ignored)) return {given};
  std::vector<fs::path> files;
  for (const fs::path& file : files_under(given)) files.push_back(given / file);
  return files;
}

}  // namespace hardtack
