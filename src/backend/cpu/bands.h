// Runs neighbouring convolutions together by bands of rows, so that the wide tensors around a
// depthwise convolution never leave the cache. runtime/kernels/bands.h does the running.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "backend/cpu/print_kernel.h"
#include "backend/lowering/module.h"

namespace hardtack::cpu {

class Bands {
 public:
  /// A launch of a convolution that can compute its result block by block.
  struct Stage {
    const Node* conv = nullptr;
    RowBlocks blocks;
    bool reads_dense = false;
    bool writes_dense = false;
  };

  /// Notes a routine's launch, which writes the last of `chain`, if it could be a stage.
  void offer(const std::vector<const Node*>& chain, const Routine& routine,
             const lowering::Location& to, const plan::Launch& launch,
             lowering::Launcher& launcher);

  /// Makes one step of each chain of stages that gains by it. The choice does not depend on the
  /// instruction set.
  void join(plan::Program& program, Functions& functions, const Target& target) const;

 private:
  using Key = std::tuple<int, std::vector<plan::Pointer>, std::vector<Dim>>;

  const Stage* find(const plan::Step& step) const;

  std::map<Key, Stage> stages_;
};

}  // namespace hardtack::cpu
