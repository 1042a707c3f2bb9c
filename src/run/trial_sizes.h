// The sizes at which a model with dynamic axes is tried. Axes with one label get one size, because
// that is what their author meant, even where no operator demands it.
#pragma once

#include <vector>

#include "ir/model.h"

namespace hardtack {

using InputShapes = std::vector<Extents>;

/// The typical sizes or, if the model's guards refuse those, the nearest that they accept.
/// Unbounded axes are made shorter if together they would make a very large tensor.
InputShapes typical_shapes(const Model& model);

/// The smallest sizes that the guards accept and that leave no input or output empty.
InputShapes smallest_shapes(const Model& model);

/// Small odd sizes above 1, on each axis whose bounds and guards allow that.
InputShapes small_odd_shapes(const Model& model);

}  // namespace hardtack
