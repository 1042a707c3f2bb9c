// What a wheel tells people and type checkers of a model's inputs and outputs.
#pragma once

#include <string>
#include <string_view>

#include "package/manifest.h"

namespace hardtack {

/// The .pyi of a model's module.
std::string print_stub(const ManifestModel& model);

/// An example of a call, and a line for each port, as a block of code in Markdown.
std::string print_usage(const ManifestModel& model, std::string_view module);

bool has_state(const ManifestModel& model);

}  // namespace hardtack
