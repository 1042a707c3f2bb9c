#include "ir/frame_properties.h"

#include <algorithm>
#include <utility>

namespace hardtack {
namespace {

constexpr const char* format_property = "pixels:";
constexpr const char* preprocessing_property = "preprocessing:";

/// The last entry wins.
std::string property(const Model& model, const std::string& key) {
  const auto found = std::find_if(model.properties.rbegin(), model.properties.rend(),
                                  [&](const auto& entry) { return entry.first == key; });
  return found == model.properties.rend() ? "" : found->second;
}

}  // namespace

void mark_as_frame(Model& model, const std::string& input, std::string format,
                   std::string preprocessing) {
  model.properties.emplace_back(format_property + input, std::move(format));
  model.properties.emplace_back(preprocessing_property + input, std::move(preprocessing));
}

std::string frame_format(const Model& model, const std::string& input) {
  return property(model, format_property + input);
}

std::string frame_preprocessing(const Model& model, const std::string& input) {
  return property(model, preprocessing_property + input);
}

}  // namespace hardtack
