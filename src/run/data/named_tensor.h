#pragma once

#include <string>
#include <vector>

#include "ir/model.h"

namespace hardtack {

struct NamedTensor {
  std::string name;  ///< Untrusted text.
  Tensor tensor;
  PortKind kind = PortKind::tensor;  ///< Runners take and give sequences and optionals packed.
};

using NamedTensors = std::vector<NamedTensor>;

inline std::vector<Tensor> without_names(const NamedTensors& named) {
  std::vector<Tensor> tensors;
  for (const NamedTensor& entry : named) tensors.push_back(entry.tensor);
  return tensors;
}

}  // namespace hardtack
