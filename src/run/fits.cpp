#include "run/fits.h"

#include "driver/back_end.h"
#include "driver/limits.h"
#include "support/progress.h"

namespace hardtack {
namespace {

/// Without the options that only some back ends have.
ModelSource plain(const ModelSource& source) {
  return {.path = source.path, .name = source.name, .import = source.import};
}

/// `planned` is null unless that is done already.
Fit try_to_fit(const Model& model, const ModelSource& source, const Target& target,
               const PlannedModel* planned) {
  Fit fit{.target = target, .precision = precision_of(source, target)};
  try {
    fit.footprint = planned != nullptr
                        ? planned->footprint()
                        : back_end_of(target).plan(model, source, target, {})->footprint();
    check_limits(model, *fit.footprint, target, allows_separate_weights(target));
  } catch (const UserError& refusal) {
    fit.refusal = refusal;
  }
  return fit;
}

}  // namespace

std::vector<Fit> find_fits(const ModelSource& source, const Target& chosen,
                           const CompiledModel& compiled) {
  // Only a reduced precision changes the model as it is loaded.
  std::optional<Model> imported;
  if (source.precision) imported = import_model(source.path, source.import);
  const Model& original = imported ? *imported : compiled.model();

  Progress progress("Planning for every target");
  std::vector<Fit> fits;
  for (const Target& target : all_targets()) {
    progress.step("Planning for " + target.name);
    if (&back_end_of(target) == &back_end_of(chosen)) {
      const PlannedModel* planned = target.name == chosen.name ? &compiled.planned() : nullptr;
      fits.push_back(try_to_fit(compiled.model(), source, target, planned));
    } else {
      fits.push_back(try_to_fit(original, plain(source), target, nullptr));
    }
  }
  return fits;
}

}  // namespace hardtack
