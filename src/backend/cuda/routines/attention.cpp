#include <fmt/format.h>

#include <algorithm>

#include "backend/cuda/routines/routine.h"
#include "kernel/c_syntax.h"
#include "ops/composites.h"

namespace hardtack::cuda {
namespace {

// As in cuda/kernels/attention.h.
constexpr int block_threads = 128;
constexpr std::int64_t block_queries = 16;

/// A tile of keys has whole warps of them, and one of values is as large. With 4096 elements in
/// each, all fits in 48 kB of shared memory.
constexpr std::int64_t fewest_keys = 32;
constexpr std::int64_t tile_elements = 4096;
constexpr std::int64_t most_keys = 128;

std::int64_t choose_tile_keys(const Dim& keys, std::int64_t head_size) {
  std::int64_t tile = most_keys;
  while (tile > fewest_keys && (tile * head_size > tile_elements || keys.range().max <= tile / 2))
    tile /= 2;
  return tile;
}

}  // namespace

bool is_fused_attention(const Node& node) {
  if (!is_composite(node, composite_name::attention)) return false;
  const auto fits = [](Value head) {
    const std::int64_t size = head.dim(-1).as_constant().value_or(0);
    return size > 0 && size * fewest_keys <= tile_elements;
  };
  return node.results[0].dtype == DType::f32 && fits(node.operands[0]) && fits(node.operands[2]);
}

RoutineCall plan_attention(const Node& node, lowering::Launcher& launcher) {
  const Values& operands = node.operands;
  const auto& attributes = node.as<op::Composite>()->attributes;
  const DType dtype = operands[0].dtype();
  const Dim& queries = operands[0].dim(-2);
  const Dim& keys = operands[1].dim(-2);
  const std::int64_t depth = operands[0].dim(-1).value();
  const std::int64_t width = operands[2].dim(-1).value();
  const bool has_fragments = dtype == DType::f16;

  RoutineCall call{lowering::as_matrices(node.results[0].shape, 1)};
  call.function = "ht_attention";
  call.header = has_fragments ? "cuda/kernels/attention_fragments.h" : "cuda/kernels/attention.h";
  call.types = {std::string(kernel::c_type(dtype))};
  call.template_arguments = {fmt::format("ht_attention_{}<ht_attention_shape<{}, {}, {}>>",
                                         has_fragments ? "fragments" : "tiles", depth, width,
                                         choose_tile_keys(keys, std::max(depth, width)))};
  call.sizes = {{"queries", queries},
                {"keys", keys},
                {"has_bias", operands.size() > 3 ? 1 : 0},
                {"zeroes_nan_rows", attributes.contains("zeroes_nan_rows") ? 1 : 0}};
  const std::string names[] = {"q", "k", "v", "bias"};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const lowering::Strided head = lowering::matrix_of(launcher, operands[i], call.batch_index, 1);
    call.operands.push_back({names[i] + ".data", operands[i].dtype(), head.start});
    call.sizes.emplace_back(names[i] + ".row_stride", head.strides[0]);
    call.sizes.emplace_back(names[i] + ".column_stride", head.strides[1]);
  }
  for (const std::string name : {"scale", "mask_limit"}) {
    const double factor = attributes.contains(name) ? std::get<double>(attributes.at(name)) : 0;
    call.factors.emplace_back(name, static_cast<float>(factor));
  }
  call.threads = block_threads;
  call.blocks = ceil_div(queries, block_queries);
  call.operations = 2 * call.batches * queries * keys * (depth + width);
  return call;
}

}  // namespace hardtack::cuda
