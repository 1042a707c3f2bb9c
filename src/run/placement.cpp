#include "run/placement.h"

namespace hardtack {

Placement find_placement(const std::string& name) {
  const Target target = find_target(name);
  return {target, local_places(target)};
}

}  // namespace hardtack
