#pragma once

#include "ir/graph.h"

namespace hardtack {

/// Works on the bytes where a graph dequantises them. A convolution or a matrix product of
/// dequantised data and dequantised constant weights becomes exact integer sums, which are then
/// scaled. Views, padding, maximum pools and concats move bytes instead of floats.
///
/// Run before inline_composites(), which dissolves "dequantize".
[[nodiscard]] Graph keep_quantized(const Graph& graph);

}  // namespace hardtack
