#include "ir/model.h"

namespace hardtack {

std::vector<Dim> input_symbols(const Graph& graph) {
  std::vector<Dim> symbols;
  for (const Value input : graph.inputs()) {
    for (const Dim& size : input.shape()) {
      if (!size.is_constant()) symbols.push_back(size);
    }
  }
  return symbols;
}

}  // namespace hardtack
