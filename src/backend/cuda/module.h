#pragma once

#include "backend/lowering/functions.h"
#include "backend/lowering/module.h"
#include "target/target.h"

namespace hardtack::cuda {

/// A graph, lowered for a GPU: a launch's tiles are its blocks, and routines have epilogues.
class Module final : public lowering::Module {
 public:
  Module(const Graph& graph, std::vector<lowering::GrowingState> states, Gpu gpu);

  lowering::Functions functions;

 private:
  bool has_routine(const Node& node, const lowering::Constants& constants) const override;
  bool packs_weights(const Node& node, const lowering::Constants& constants) const override;
  bool reads_in_place(const Node& node, Value operand,
                      const lowering::Constants& constants) const override;
  bool have_epilogues() const override { return true; }
  /// A softmax then reads its row once and writes it once, which is what takes the time.
  std::size_t most_costly_repeats() const override { return 2; }
  bool fits_in_epilogue(const Node& node) const override;

  void launch_chain(const std::vector<const Node*>& chain, const lowering::Location& to,
                    lowering::Launcher& launcher) override;
  void schedule(std::string_view kind, kernel::Kernel kernel, plan::Launch& launch,
                const Origin& origin) override;

  const Gpu gpu_;
};

}  // namespace hardtack::cuda
