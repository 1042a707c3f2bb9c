// Where the code of a target can run: here, under an emulator, or on a device.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "driver/build.h"
#include "run/runner.h"
#include "target/target.h"

namespace hardtack {

/// It is found before anything is built, so that a missing tool is reported at once.
struct Place {
  Location location;
  std::function<std::unique_ptr<Runner>(const Built&)> open;
  /// Changes a build into what runs here, or throws EnvironmentError if nothing can. May be null.
  std::function<void(BuildOptions&)> fit;

  BuildOptions build_options(const Target& target, const std::string& cc) const;
};

/// The places on this machine, fastest first: its own processor if that will do, then the emulated
/// ones from the newest. Throws EnvironmentError, with the cure, if there is none.
std::vector<Place> local_places(const Target& target);

}  // namespace hardtack
