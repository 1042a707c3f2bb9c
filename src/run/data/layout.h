// Finds the shape that an input wants for data whose format says little about shape.
#pragma once

#include <optional>
#include <string>

#include "import/import.h"

namespace hardtack {

/// "float32[batch, 3, 224, 224]"
std::string describe_type(const DeclaredInput& input);

/// Whether the input has this rank, and these sizes on its fixed axes.
bool takes_shape(const DeclaredInput& input, const Extents& extents);

/// Whether these are many steps of a stream, along one more axis at the front.
bool takes_steps(const DeclaredInput& input, const Extents& extents);

/// `extents` behind as many 1s as give it the input's rank, if the input takes that.
std::optional<Extents> with_leading_ones(Extents extents, const DeclaredInput& input);

/// Reshapes rows of numbers for the input: axes of size 1 come and go, and a flat row may hold one
/// whole sample. Anything else is given back as it is.
Tensor lay_out_rows(const Tensor& rows, const DeclaredInput& input);

/// Whether lay_out_rows() finds a shape that the input takes, for rows of these extents.
bool takes_rows(const DeclaredInput& input, const Extents& extents);

}  // namespace hardtack
