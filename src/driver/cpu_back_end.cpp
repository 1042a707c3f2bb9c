// For a processor, a model becomes NAME.c and then NAME.o.
#include <fmt/format.h>

#include "backend/cpu/compile.h"
#include "driver/back_end.h"
#include "driver/limits.h"

namespace hardtack {
namespace {

std::unique_ptr<PlannedModel> plan(const Model& model, const ModelSource& source,
                                   const Target& target, const StageObserver& observe) {
  return std::make_unique<cpu::Compilation>(model, target_for(source, target), observe);
}

// The model's memory is given back when this returns, before the C compiler needs its own.
ManifestModel plan_and_write(const ModelJob& job) {
  const CompiledModel compiled(job.source, job.target);
  check_limits(compiled, job.target);
  return write_c(compiled.model(), compiled.planned(), job);
}

ManifestModel build(const ModelJob& job) {
  ManifestModel described = plan_and_write(job);
  if (job.toolchain != nullptr && !job.is_for_bundle) {
    job.report(fmt::format("Compiling {}.c", job.files.name));
    job.toolchain->compile_model(job.files.file(".c"), job.files.file(".o"));
  }
  return described;
}

}  // namespace

const BackEnd& cpu_back_end() {
  static constexpr Precision precisions[] = {Precision::f32, Precision::f16, Precision::int8,
                                             Precision::int4};
  static constexpr BackEnd back_end = {.precisions = precisions, .plan = plan, .build = build};
  return back_end;
}

}  // namespace hardtack
