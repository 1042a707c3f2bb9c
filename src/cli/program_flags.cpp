#include "cli/program_flags.h"

#include "cli/common_flags.h"
#include "driver/build.h"
#include "run/calibrate/calibrate.h"
#include "run/tune.h"

namespace hardtack::cli {

Flags ProgramFlags::declare() {
  Flags flags = {
      {"MODEL", "", "An ONNX, Paddle or .pt2 model, or a BUILT: a folder or program from `build`",
       &path},
      model.pieces_flag(),
      {"--name", "NAME", "Which model, if the BUILT folder holds several", &name},
      {"-t,--target", "TARGET", "The machine to compile for (default: host)", &target},
      on_flag(on),
  };
  for (const Flag& flag : model.declare()) flags.push_back(flag);
  return flags;
}

PlacedModel ProgramFlags::open() const {
  model.refuse_unchained_pieces();
  if (model != ModelFlags{}) {
    throw UserError("{} is already built, so options such as --shape cannot change it", path)
        .with_hint("give the model's own file, or build it again with those options");
  }
  return open_placed(path, name, target, on);
}

ModelSource ProgramFlags::source() const {
  model.check_cuda_is_wanted({target});
  return model.source(path, name);
}

PlacedModel ProgramFlags::build(const ModelSource& source) const {
  const Placement placement = find_placements({&target, target.empty() ? 0U : 1U}, on).front();
  const Place& place = placement.places.front();
  const BuildOptions options = place.build_options(placement.target, model.cc);
  ModelSource ready = calibrated(source, {&placement.target, 1}, model.cc);
  if (model.tune) ready = tuned(ready, placement, model.cc);
  return {build_in_cache(ready, options), place};
}

}  // namespace hardtack::cli
