#include <algorithm>

#include "backend/cpu/routines/choices.h"
#include "backend/cpu/routines/compact.h"
#include "backend/cpu/routines/packing.h"
#include "backend/cpu/routines/routine.h"
#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {
namespace {

/// Packing pays only if several tiles then read the panels. To do without, b's rows must be whole
/// vectors.
bool reads_in_place(const MatMulProblem& problem, RegisterTile tile, const Isa& isa) {
  return problem.b->column == 1 && mod(problem.columns, isa.lanes) == 0 &&
         problem.rows.typical() <= 2 * tile.rows;
}

/// Up to how many rows the time goes into reading weights from beyond the cache. It is 0 if there
/// are always more, which spares the code.
std::int64_t few_rows(const MatMulProblem& problem, const Blocking& blocking,
                      const Target& target) {
  const std::int64_t few = std::min<std::int64_t>(2, blocking.rows);
  const auto least = [](const Dim& symbol) {
    return std::max<std::int64_t>(symbol.range().min, 1);
  };
  const bool streams = !problem.b && problem.rows.evaluate(least) <= few &&
                       (problem.depth * problem.columns).value() * float_bytes > target.l2_bytes;
  return streams ? few : 0;
}

}  // namespace

Routine choose_matmul(const MatMulProblem& problem, const Target& target) {
  if (wants_compact_routines(target)) return compact_matmul(problem);
  const Choices choices(target, problem.b ? "product" : "matmul",
                        {problem.rows, problem.depth, problem.columns});
  const RegisterTile tile = choices.tile(problem.rows, problem.columns);
  const Blocking blocking = choices.blocking(problem.rows, problem.columns, problem.depth, tile);

  Routine routine;
  routine.function = "ht_matmul";
  routine.header = "kernels/matmul.h";
  routine.operands = {"a", "b"};
  routine.lookahead = blocking.lookahead;
  routine.tiles =
      ceil_div(problem.rows, blocking.rows) * ceil_div(problem.columns, blocking.columns);

  const MatrixStrides b = problem.b.value_or(MatrixStrides{panel_width, 1});
  Dim panel_stride = 0;
  if (!problem.b) {
    panel_stride = problem.depth * panel_width;
    routine.row_blocks = {blocking.rows, ceil_div(problem.columns, blocking.columns)};
    routine.packing = matrix_panels(problem.depth.value(), problem.columns.value());
  } else if (reads_in_place(problem, tile, target.isa)) {
    panel_stride = panel_width;
  } else {
    routine.scratch_bytes = problem.depth * blocking.columns * float_bytes;
  }

  routine.sizes = {
      {"rows", problem.rows},
      {"columns", problem.columns},
      {"depth", problem.depth},
      {"a_row_stride", problem.a.row},
      {"a_column_stride", problem.a.column},
      {"b_row_stride", b.row},
      {"b_column_stride", b.column},
      {"b_panel_stride", panel_stride},
      {"row_block", blocking.rows},
      {"column_block", blocking.columns},
      {"tile_rows", tile.rows},
      {"tile_vectors", tile.vectors},
      {"prefetch_a", !blocking.prefetch && problem.a.column == 1 ? 1 : 0},
      {"prefetch_b", blocking.prefetch && !problem.b ? 1 : 0},
      {"unroll_epilogue", blocking.unroll_epilogue ? 1 : 0},
      {"few_rows", few_rows(problem, blocking, target)},
  };
  return routine;
}

}  // namespace hardtack::cpu
