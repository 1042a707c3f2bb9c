#pragma once

#include <map>
#include <string>

#include "import/paddle/parameters.h"
#include "import/paddle/program.h"
#include "ops/builder.h"

namespace hardtack::paddle {

/// Writes a program in primitives, given the values of its inputs, and gives its outputs. Throws
/// UserError for a bad node, and lists all at once the operators that we lack.
Values lower_program(Builder& b, const Program& program, const Parameters& parameters,
                     std::map<std::string, Value> inputs);

}  // namespace hardtack::paddle
