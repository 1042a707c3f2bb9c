// An Accuracy reads the same in a manifest, in a calibration's record and in --json.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "package/manifest.h"

namespace hardtack {

void to_json(nlohmann::ordered_json& json, const Accuracy& accuracy);
void from_json(const nlohmann::ordered_json& json, Accuracy& accuracy);

}  // namespace hardtack
