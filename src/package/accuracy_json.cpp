#include "package/accuracy_json.h"

namespace hardtack {

using Json = nlohmann::ordered_json;

// nlohmann-json finds these by their names.

static void to_json(Json& json, const OutputError& output) {
  json = {{"name", output.output}, {output.is_float ? "error" : "share_differing", output.error}};
  if (const std::optional<OutputError::Channel>& channel = output.worst_channel) {
    json["worst_channel"] = {
        {"axis", channel->axis}, {"index", channel->index}, {"error", channel->error}};
  }
}

static void from_json(const StoredJson& json, OutputError& output) {
  json.at("name").get_to(output.output);
  output.is_float = json.contains("error");
  json.at(output.is_float ? "error" : "share_differing").get_to(output.error);
  if (!json.contains("worst_channel")) return;
  const StoredJson& channel = json.at("worst_channel");
  output.worst_channel = {channel.at("axis").get<int>(), channel.at("index").get<std::int64_t>(),
                          channel.at("error").get<double>()};
}

static void to_json(Json& json, const KeptLayer& layer) {
  json["name"] = layer.name;
  json["precision"] = layer.precision;
  json["error_alone"] = layer.error ? Json(*layer.error) : Json();
}

static void from_json(const StoredJson& json, KeptLayer& layer) {
  json.at("name").get_to(layer.name);
  json.at("precision").get_to(layer.precision);
  if (!json.at("error_alone").is_null()) layer.error = json.at("error_alone").get<double>();
}

void to_json(Json& json, const Accuracy& accuracy) {
  json["layers"] = accuracy.layers;
  json["kept"] = accuracy.kept;
  json["seeded"] = accuracy.is_seeded;
  json["samples"] = accuracy.samples;
  json["max_error"] = accuracy.max_error;
  json["outputs"] = accuracy.outputs;
}

void from_json(const StoredJson& json, Accuracy& accuracy) {
  json.at("layers").get_to(accuracy.layers);
  json.at("kept").get_to(accuracy.kept);
  json.at("seeded").get_to(accuracy.is_seeded);
  json.at("samples").get_to(accuracy.samples);
  json.at("max_error").get_to(accuracy.max_error);
  json.at("outputs").get_to(accuracy.outputs);
}

}  // namespace hardtack
