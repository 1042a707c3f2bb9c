#include "backend/cuda/multiply_bytes.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "ops/quantized_products.h"
#include "passes/rewrite.h"

namespace hardtack::cuda {
namespace {

/// Each part is a launch.
constexpr std::int64_t most_parts = 64;

/// How many products of such bytes can be added before f32 might round.
std::int64_t exact_terms(DType a, DType b) {
  const auto largest = [](DType dtype) { return dtype == DType::u8 ? 255 : 128; };
  return (std::int64_t{1} << 24) / largest(a) / largest(b);
}

/// A broadcast stays outermost, so that weights are still seen to be one matrix.
Value part_as_floats(Builder& b, Value x, int axis, std::int64_t start, std::int64_t count) {
  if (x.as<op::Broadcast>() && x.operand(0).dim(axis) == x.dim(axis)) {
    Shape shape = x.shape();
    shape[axis] = count;
    return b.broadcast_to(part_as_floats(b, x.operand(0), axis, start, count), shape);
  }
  return b.cast(b.slice(x, axis, start, count), DType::f32);
}

Value multiply(Rewriter& rewriter, const Node& node) {
  const auto* conv = node.as<op::Conv>();
  if (conv == nullptr && !node.as<op::MatMul>()) return {};
  const Value x = rewriter[node.operands[0]];
  const Value y = rewriter[node.operands[1]];
  if (!is_byte(x.dtype()) || !is_byte(y.dtype()) || node.results[0].dtype != DType::i32) return {};

  // A convolution is cut between channels, each of which brings a whole window of terms.
  const int y_axis = conv != nullptr ? 1 : y.rank() - 2;
  const std::optional<std::int64_t> depth = y.dim(y_axis).as_constant();
  std::int64_t longest = exact_terms(x.dtype(), y.dtype());
  if (conv != nullptr) {
    for (const Window& window : conv->windows) longest /= window.size;
  }
  const std::int64_t groups = conv != nullptr ? conv->groups : 1;
  if (!depth || *depth == 0 || *depth > longest * (groups == 1 ? most_parts : 1)) return {};

  // Parts that are multiples of 4 keep their rows aligned.
  const std::int64_t step = *depth <= longest || longest < 4 ? longest : longest / 4 * 4;
  Builder& b = rewriter.builder();
  Value sum;
  for (std::int64_t start = 0; start < *depth; start += step) {
    const std::int64_t count = std::min(step, *depth - start);
    const Value left = part_as_floats(b, x, x.rank() - 1, start, count * groups);
    const Value right = part_as_floats(b, y, y_axis, start, count);
    const Value part = b.cast(
        b.add_value(node.op, {left, right}, {DType::f32, node.results[0].shape}), DType::i32);
    sum = sum ? b.add(sum, part) : part;
  }
  return sum;
}

}  // namespace

Graph multiply_bytes(const Graph& graph) { return rewrite_values(graph, multiply); }

}  // namespace hardtack::cuda
