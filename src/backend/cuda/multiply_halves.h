#pragma once

#include "ir/graph.h"

namespace hardtack::cuda {

/// A file in f16 imports as f32 products of widened operands. This has those products take the f16
/// operands themselves, as tensor cores do. The sums stay f32, so the meaning is the same.
///
/// Run after optimize(), whose passes look for the f32 forms.
[[nodiscard]] Graph multiply_halves(const Graph& graph);

}  // namespace hardtack::cuda
