// What is said of a lowered graph in the same way for every back end that has a workspace.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backend/footprint.h"
#include "backend/interface.h"
#include "backend/lowering/functions.h"
#include "backend/lowering/module.h"
#include "backend/report.h"
#include "plan/workspace.h"

namespace hardtack::lowering {

/// One way to run a graph.
struct Planned {
  const Graph& graph;
  const Module& module;
  const Functions& functions;
  const plan::Workspace& workspace;
};

/// A model may hold several ways, which take the same steps. The first speaks for all, but the
/// workspace must suit each.
using Ways = std::span<const Planned>;

std::vector<StepReport> report_launches(const plan::Program& program, const Functions& functions);

Report report_of(Ways ways);

/// `needs` is the processor, in words.
Interface interface_of(Ways ways, const Model& model, std::string name, std::string needs);

/// All but the code and the stack.
Footprint footprint_of(const Planned& planned);

/// What tells runtime/model/entry.h, or a GPU's, about the model's ports.
std::string print_entry_macros(const plan::Program& program, const Interface& interface);

/// Shows the graph after each pass of optimize() as a stage, if anyone observes.
std::function<void(std::string_view pass, const Graph&)> observe_passes(
    const StageObserver& observe);

}  // namespace hardtack::lowering
