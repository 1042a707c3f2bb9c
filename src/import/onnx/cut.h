// --from and --to, as edits of a parsed graph.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "import/onnx/proto.h"

namespace hardtack::onnx {

/// The graph's inputs, its initializers and the results of its nodes, but not of its subgraphs.
std::set<std::string_view> tensor_names(const GraphProto& graph);

/// Makes the tensors `from` inputs too and, if there are any `to`, makes those the only outputs.
/// Each gets the type that the graph declares for it, if any. What no longer leads to an output
/// stays in the graph, but is not scheduled. Throws UserError for a name that the graph lacks.
void cut_graph(GraphProto& graph, std::span<const std::string> from,
               std::span<const std::string> to);

/// The tensors that the outputs depend on, themselves included.
std::set<std::string_view> tensors_in_use(const GraphProto& graph);

}  // namespace hardtack::onnx
