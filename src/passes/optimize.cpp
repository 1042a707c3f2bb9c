#include "passes/optimize.h"

#include "ir/check.h"
#include "passes/fold_affine.h"
#include "passes/fold_flatten.h"
#include "passes/fold_padding.h"
#include "passes/inline_composites.h"
#include "passes/raise_attention.h"
#include "passes/raise_formulas.h"
#include "passes/sink_transposes.h"
#include "passes/split_group_norm.h"
#include "passes/unify_dims.h"

namespace hardtack {

Graph optimize(const Graph& graph, const OptimizeOptions& options) {
  Graph current;
  const auto accept = [&](std::string_view pass, Graph result) {
    current = accepted(pass, std::move(result), options);
  };
  accept("unify_dims", unify_dims(graph));
  accept("raise_formulas", raise_formulas(current));
  accept("raise_attention", raise_attention(current));
  accept("split_group_norm", split_group_norm(current, options.keeps_composite));
  accept("inline_composites", inline_composites(current, options.keeps_composite));
  accept("sink_transposes", sink_transposes(current));
  accept("fold_padding", fold_padding(current));
  accept("fold_flatten", fold_flatten(current));
  accept("fold_affine", fold_affine(current));
  return current;
}

Graph accepted(std::string_view pass, Graph result, const OptimizeOptions& options) {
  check(result);
  if (options.observe) options.observe(pass, result);
  return result;
}

}  // namespace hardtack
