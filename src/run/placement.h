// What -t and --on ask for: the machine to build for, and the places to run on.
#pragma once

#include <string>
#include <vector>

#include "run/place.h"

namespace hardtack {

struct Placement {
  Target target;
  std::vector<Place> places;  ///< Fastest first. There is one at least.
};

/// Throws UserError for a name that is no target, and EnvironmentError if nothing can run it.
Placement find_placement(const std::string& target);

}  // namespace hardtack
