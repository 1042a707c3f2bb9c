// Pieces of a model that can be compiled as models of their own.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "import/import.h"

namespace hardtack::onnx {

/// Chosen nodes that hang together, and that one node could replace without making a cycle.
///
/// What they read that is constant, or computed from shapes alone, belongs to the piece too. So an
/// input may be there only for its shape, and --from `inputs` --to `outputs` cuts the piece out.
struct Piece {
  std::vector<std::size_t> positions;  ///< Of the chosen nodes, among those of the main graph.
  SourceNode last;                     ///< For messages.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

/// A pattern names nodes of the main graph by operator type or by name, or by the module, class or
/// operator that PyTorch says they came from; * stands for any text. Nodes that compute on nothing
/// but shapes and constants are passed over. Throws UserError for a pattern that leaves no node.
std::vector<Piece> find_pieces(const std::filesystem::path& model,
                               std::span<const std::string> patterns,
                               std::span<const FixedInput> fixed);

}  // namespace hardtack::onnx
