// INPUT of the command line: files of any format, matched with a model's inputs by name or order.
#pragma once

#include <span>
#include <string>

#include "import/import.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// The tensor in the input's type. Throws UserError if its shape or a value does not fit.
Tensor fit_to_input(const Tensor& tensor, const DeclaredInput& input);

/// Reads `[name=]FILE` arguments, and gives one tensor for each input, in order and of its type.
/// A sequence or an optional is packed in two, and is empty or absent if nothing is given for it.
/// Throws UserError for a name, shape or value that does not fit, and for an input left out.
/// State may be left out. Data for an input that is fixed must agree, and that for one that is cut
/// off is dropped.
NamedTensors read_inputs(std::span<const std::string> arguments,
                         std::span<const DeclaredInput> inputs);

/// Reads reference values in the same way, but converts and checks nothing, and takes any subset.
NamedTensors read_expected_outputs(std::span<const std::string> arguments,
                                   std::span<const DeclaredInput> outputs);

}  // namespace hardtack
