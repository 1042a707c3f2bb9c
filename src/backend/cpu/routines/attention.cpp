#include <algorithm>
#include <numeric>

#include "backend/cpu/routines/routine.h"
#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {

Routine choose_attention(const AttentionProblem& problem, const Target& target) {
  const RegisterTile score_tile = choose_register_tile(problem.queries, problem.keys, target.isa);
  const RegisterTile tile = choose_register_tile(problem.queries, problem.width, target.isa);
  const std::int64_t query_block =
      even_block(problem.queries, 48, std::lcm(score_tile.rows, tile.rows));
  const MatrixStrides bias = problem.bias.value_or(MatrixStrides{});
  // Packing the keys costs as much as this many queries do without it.
  constexpr std::int64_t few_queries = 4;
  const bool has_dense_rows =
      problem.q.column == 1 && problem.k.column == 1 && problem.v.column == 1;

  Routine routine;
  routine.function = "ht_attention";
  routine.header = "kernels/attention.h";
  routine.operands = {"q", "k", "v"};
  if (problem.bias) routine.operands.emplace_back("bias");
  routine.sizes = {
      {"queries", problem.queries},
      {"keys", problem.keys},
      {"depth", problem.depth},
      {"width", problem.width},
      {"q_row_stride", problem.q.row},
      {"q_column_stride", problem.q.column},
      {"k_row_stride", problem.k.row},
      {"k_column_stride", problem.k.column},
      {"v_row_stride", problem.v.row},
      {"v_column_stride", problem.v.column},
      {"has_bias", problem.bias ? 1 : 0},
      {"bias_row_stride", bias.row},
      {"bias_column_stride", bias.column},
      {"query_block", query_block},
      {"score_tile_rows", score_tile.rows},
      {"score_tile_vectors", score_tile.vectors},
      {"tile_rows", tile.rows},
      {"tile_vectors", tile.vectors},
      {"few_queries", has_dense_rows ? std::min(few_queries, query_block) : 0},
      {"zeroes_nan_rows", problem.zeroes_nan_rows ? 1 : 0},
  };
  routine.factors = {{"scale", problem.scale}, {"mask_limit", problem.mask_limit}};
  routine.tiles = ceil_div(problem.queries, query_block);
  routine.scratch_bytes = (round_up(problem.keys, panel_width) * (problem.depth + query_block) +
                           round_up(problem.width, panel_width) * problem.keys + query_block) *
                          float_bytes;
  return routine;
}

}  // namespace hardtack::cpu
