// What `inspect --html` writes. The page itself is in runtime/page/.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/dataflow.h"
#include "run/bench.h"
#include "run/fits.h"
#include "run/inspect.h"
#include "run/operator_graph.h"

namespace hardtack::cli {

struct Page {
  const Model& model;
  Inspection inspection;
  OperatorGraph operators;
  Dataflow dataflow;
  std::vector<Fit> fits;
  std::optional<Benchmark> benchmark;
  std::string why_untimed;  ///< If there is none.
};

/// One file, which asks for no other.
std::string as_html(const Page& page);

}  // namespace hardtack::cli
