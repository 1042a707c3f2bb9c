// An Accuracy reads the same in a manifest, in a calibration's record and in --json.
#pragma once

#include "package/accuracy.h"
#include "package/stored_json.h"

namespace hardtack {

void to_json(nlohmann::ordered_json& json, const Accuracy& accuracy);
void from_json(const StoredJson& json, Accuracy& accuracy);

}  // namespace hardtack
