#pragma once

#include <span>
#include <vector>

#include "ir/model.h"

namespace hardtack::lowering {

/// State whose next value is its last with rows appended, as a key-value cache's is. A caller may
/// keep it in one buffer with room to spare: see `state_room` in runtime/hardtack.h.
struct GrowingState {
  int output = 0;
  int input = 0;
  int axis = 0;
};

/// Those of `states` that grow so, by a number of rows that the shapes of the inputs decide.
std::vector<GrowingState> find_growing_states(const Graph& graph, std::span<const Feedback> states);

}  // namespace hardtack::lowering
