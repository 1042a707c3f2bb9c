#pragma once

#include "backend/footprint.h"
#include "ir/model.h"

namespace hardtack::cpu {

struct KernelSet;

Footprint measure_footprint(const KernelSet& set, const Model& model);

}  // namespace hardtack::cpu
