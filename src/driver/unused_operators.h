#pragma once

#include <span>

#include "driver/model_source.h"

namespace hardtack {

/// Warns of each --op that no node of the models, or of another --op, calls. A misspelt one would
/// otherwise leave hardtack's own operator in place, unnoticed.
void warn_of_unused_operators(std::span<const ModelSource> sources);

}  // namespace hardtack
