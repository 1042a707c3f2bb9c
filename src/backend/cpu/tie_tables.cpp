#include "backend/cpu/tie_tables.h"

#include <cstring>

#include "passes/rewrite.h"

namespace hardtack::cpu {
namespace {

constexpr std::int64_t least_elements = 1 << 16;

/// Whether `other`, which may have leading axes of size 1, has the bits of the table's transpose.
bool is_transpose_of(const Tensor& other, const Tensor& table) {
  const std::int64_t rows = table.extents()[0];
  const std::int64_t width = table.extents()[1];
  if (other.dtype() != table.dtype() || other.size() != table.size() ||
      other.extents().back() != rows || other.bytes().data() == table.bytes().data()) {
    return false;
  }
  const auto size = static_cast<std::int64_t>(size_of(table.dtype()));
  const std::byte* element = table.bytes().data();
  const std::byte* transposed = other.bytes().data();
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t i = 0; i < width; ++i, element += size) {
      if (std::memcmp(element, transposed + (i * rows + row) * size, size) != 0) return false;
    }
  }
  return true;
}

Value tie(Rewriter& r, const Node& node) {
  const auto* constant = node.as<op::Constant>();
  if (constant == nullptr || constant->value.size() < least_elements) return {};
  for (const auto& user : r.source().nodes()) {
    const auto* gather = user->as<op::Gather>();
    if (gather == nullptr || gather->axis != 0 || user->operands[0].rank() != 2) continue;
    const auto* table = user->operands[0].as<op::Constant>();
    if (table == nullptr || !is_transpose_of(constant->value, table->value)) continue;
    Builder& b = r.builder();
    return b.reshape(b.transpose(b.constant(table->value), {1, 0}), node.results[0].shape);
  }
  return {};
}

}  // namespace

Graph tie_tables(const Graph& graph) { return rewrite_values(graph, tie); }

}  // namespace hardtack::cpu
