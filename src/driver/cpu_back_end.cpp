// For a processor, a model becomes NAME.c and then NAME.o.
#include "backend/cpu/compile.h"
#include "driver/back_end.h"

namespace hardtack {
namespace {

std::unique_ptr<PlannedModel> plan(const Model& model, const ModelSource& source,
                                   const Target& target, const StageObserver& observe) {
  return cpu::compile(model, target_for(source, target), observe);
}

}  // namespace

const BackEnd& cpu_back_end() {
  static constexpr Precision precisions[] = {Precision::f32, Precision::f16, Precision::int8,
                                             Precision::int4};
  static constexpr BackEnd back_end = {
      .precisions = precisions, .plan = plan, .build = write_and_compile};
  return back_end;
}

}  // namespace hardtack
