// Made-up data to run a model on. Equal seeds give equal data on every machine.
#pragma once

#include <cstdint>
#include <random>

#include "ir/model.h"
#include "run/data/named_tensor.h"
#include "run/trial_sizes.h"

namespace hardtack {

/// From the most searching data to what the most models accept.
enum class Variety : std::uint8_t {
  wide,    ///< Floats in -1..1; indices over their whole table; other integers small.
  modest,  ///< Floats in 0..1; integers 0 or 1.
  plain,   ///< Floats in 0..1; integers 1.
};

Tensor seeded_tensor(DType dtype, const Extents& extents, Variety variety, std::mt19937_64& random);

NamedTensors seeded_inputs(const Model& model, const InputShapes& shapes, Variety variety,
                           std::uint64_t seed);

}  // namespace hardtack
