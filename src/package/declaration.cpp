#include "package/declaration.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace hardtack {
namespace {

using Json = nlohmann::json;

Json axis_json(const DeclaredPort::Axis& axis) {
  if (axis.size >= 0) return axis.size;
  return axis.label.empty() ? Json() : Json(axis.label);
}

Json port_json(const DeclaredPort& port) {
  Json shape;
  if (port.shape) {
    shape = Json::array();
    for (const DeclaredPort::Axis& axis : *port.shape) shape.push_back(axis_json(axis));
  }
  return {{"name", port.name},
          {"element_type", port.element_type},
          {"is_sequence", port.is_sequence},
          {"is_optional", port.is_optional},
          {"shape", shape}};
}

Json output_json(const DeclaredPort& port, const std::vector<LabelledOutput>& labelled_outputs) {
  Json json = port_json(port);
  const auto labelled = std::ranges::find(labelled_outputs, port.name, &LabelledOutput::name);
  if (labelled == labelled_outputs.end()) return json;
  json["labels"] = labelled->texts.empty() ? Json(labelled->numbers) : Json(labelled->texts);
  json["is_maps"] = labelled->is_maps;
  return json;
}

/// The last entry with a key is the one that counts.
Json object_of(const std::vector<std::pair<std::string, std::string>>& entries) {
  Json json = Json::object();
  for (const auto& [key, value] : entries) json[key] = value;
  return json;
}

}  // namespace

std::string print_declaration(const FileDetails& details) {
  Json json = {{"inputs", Json::array()},
               {"outputs", Json::array()},
               {"data_files", Json::array()},
               {"properties", object_of(details.properties)},
               {"metadata", object_of(details.metadata)}};
  for (const DeclaredPort& port : details.inputs) json["inputs"].push_back(port_json(port));
  for (const DeclaredPort& port : details.outputs)
    json["outputs"].push_back(output_json(port, details.labelled_outputs));
  for (const auto& file : details.data_files) json["data_files"].push_back(file.first);
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace hardtack
