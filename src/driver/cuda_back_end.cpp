// For an NVIDIA GPU, a model becomes NAME.cu and then NAME.o.
#include "backend/cuda/compile.h"
#include "driver/back_end.h"
#include "passes/to_halves.h"

namespace hardtack {
namespace {

std::unique_ptr<PlannedModel> plan(const Model& model, const ModelSource& source,
                                   const Target& target, const StageObserver& observe) {
  return cuda::compile(model, target_for(source, target), observe);
}

Graph reduce(const Model& model, Precision) { return to_halves(model.graph); }

}  // namespace

const BackEnd& cuda_back_end() {
  static constexpr Precision precisions[] = {Precision::f32, Precision::f16};
  static constexpr BackEnd back_end = {.precisions = precisions,
                                       .source_suffix = ".cu",
                                       .plan = plan,
                                       .reduce = reduce,
                                       .reduces_on_load = true,
                                       .build = write_and_compile};
  return back_end;
}

}  // namespace hardtack
