#include "import/onnx/weight_limit.h"

#include <limits>
#include <optional>
#include <set>
#include <string_view>

#include "import/limits.h"
#include "import/onnx/cut.h"
#include "ir/dtype.h"
#include "support/saturating.h"

namespace hardtack::onnx {
namespace {

/// 0 for a type or a shape that is not valid, which the tensor's reader explains better.
std::int64_t declared_bytes(const TensorProto& tensor) {
  const bool is_small = tensor.data_type == static_cast<std::uint8_t>(tensor.data_type);
  const std::optional<DType> dtype = dtype_from_number(is_small ? tensor.data_type : 0);
  if (!dtype) return 0;
  auto bytes = static_cast<std::int64_t>(size_of(*dtype));
  for (const std::int64_t size : tensor.dims) {
    if (size < 0) return 0;
    bytes = saturating_multiply(bytes, size);
  }
  return bytes == std::numeric_limits<std::int64_t>::max() ? 0 : bytes;
}

template <typename Counts>
bool passes_limit(const GraphProto& graph, Counts counts) {
  std::int64_t total = 0;
  for (const TensorProto& tensor : graph.initializers) {
    if (counts(tensor.name)) total = saturating_add(total, declared_bytes(tensor));
  }
  return total > max_weight_bytes;
}

}  // namespace

void check_declared_weights(const GraphProto& graph) {
  if (!passes_limit(graph, [](std::string_view) { return true; })) return;
  const std::set<std::string_view> used = tensors_in_use(graph);
  if (passes_limit(graph, [&](std::string_view name) { return used.contains(name); }))
    throw too_many_weights();
}

}  // namespace hardtack::onnx
