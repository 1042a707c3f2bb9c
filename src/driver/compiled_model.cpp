#include "driver/compiled_model.h"

#include "driver/back_end.h"
#include "driver/calibration.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

std::unique_ptr<PlannedModel> plan(const ModelSource& source, const Model& model,
                                   const Target& target, const StageObserver& observe) {
  try {
    return back_end_of(target).plan(model, source, target, observe);
  } catch (Error& error) {
    error.add_context(printable(source.given_path().string()));
    throw;
  }
}

}  // namespace

Model load_model(const ModelSource& source, const Target& target) {
  check_options(source, target);
  Model model = import_model(source.path, source.import);
  if (needs_calibration(source, target)) {
    HT_ASSERT(source.calibration);
    model.graph = apply_calibration(model.graph, *source.calibration);
  }
  const BackEnd& back_end = back_end_of(target);
  const Precision precision = precision_of(source, target);
  if (back_end.reduces_on_load && precision != Precision::f32)
    model.graph = back_end.reduce(model, precision);
  return source.probe ? source.probe->change(std::move(model)) : std::move(model);
}

CompiledModel::CompiledModel(const ModelSource& source, const Target& target,
                             const StageObserver& observe)
    : model_(load_model(source, target)), planned_(plan(source, model_, target, observe)) {}

}  // namespace hardtack
