#include "backend/cpu/routines/compact.h"

#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {

Routine compact_matmul(const MatMulProblem& problem) {
  const bool fills_a_tile = problem.rows.range().max >= compact_tile;
  const MatrixStrides b = problem.b.value_or(MatrixStrides{problem.columns, 1});
  return {.function = fills_a_tile ? "ht_matmul_compact" : "ht_matvec_compact",
          .header = "kernels/matmul_compact.h",
          .operands = {"a", "b"},
          .sizes = {{"rows", problem.rows},
                    {"columns", problem.columns},
                    {"depth", problem.depth},
                    {"a_row_stride", problem.a.row},
                    {"a_column_stride", problem.a.column},
                    {"b_row_stride", b.row},
                    {"b_column_stride", b.column}},
          .tiles = fills_a_tile ? ceil_div(problem.rows, compact_tile) : problem.rows};
}

Routine compact_integer_matmul(const MatMulProblem& problem, DType a, DType b) {
  return {.function = "ht_matmul_integer_compact",
          .header = "kernels/matmul_integer_compact.h",
          .operands = {"a", "b"},
          .sizes = {{"columns", problem.columns},
                    {"depth", problem.depth},
                    {"a_row_stride", problem.a.row},
                    {"a_column_stride", problem.a.column},
                    {"a_is_signed", is_signed_integer(a) ? 1 : 0},
                    {"b_is_signed", is_signed_integer(b) ? 1 : 0}},
          .tiles = problem.rows};
}

Packing compact_filters(std::int64_t groups, std::int64_t filters, std::int64_t channels,
                        std::int64_t cells) {
  const std::int64_t floats = filters * channels * cells;
  const std::int64_t width = filters / groups;
  const auto pack = [=](const Tensor& weights) {
    Tensor packed(DType::f32, {floats});
    const float* from = weights.elements<float>().data();
    const std::span<float> to = packed.mutable_elements<float>();
    for (std::int64_t f = 0; f < filters; ++f) {
      for (std::int64_t c = 0; c < channels; ++c) {
        for (std::int64_t cell = 0; cell < cells; ++cell)
          to[((f / width * cells + cell) * channels + c) * width + f % width] = *from++;
      }
    }
    return packed;
  };
  return {fmt::format("{} groups of {}x{}x{} filters", groups, cells, channels, width),
          floats * float_bytes, pack};
}

}  // namespace hardtack::cpu
