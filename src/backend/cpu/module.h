#pragma once

#include "backend/cpu/bands.h"
#include "backend/cpu/print_kernel.h"
#include "backend/lowering/module.h"

namespace hardtack::cpu {

/// A graph, lowered for one instruction set: kernels are vectorised, and routines have epilogues.
class Module final : public lowering::Module {
 public:
  Module(const Graph& graph, std::vector<lowering::GrowingState> states, Target target);

  const Target target;
  Functions functions;

 private:
  bool has_routine(const Node& node, const Constants& constants) const override;
  bool packs_weights(const Node& node, const Constants& constants) const override;
  bool reads_in_place(const Node& node, Value operand, const Constants& constants) const override;
  bool have_epilogues() const override { return true; }

  void launch_chain(const std::vector<const Node*>& chain, const lowering::Location& to,
                    lowering::Launcher& launcher) override;
  void schedule(std::string_view kind, kernel::Kernel kernel, plan::Launch& launch,
                const Origin& origin) override;

  void call(Instance instance, plan::Launch& launch);
  void provide_scratch(const Dim& bytes, plan::Launch& launch);

  Bands bands_;
  std::size_t launches_ = 0;
};

}  // namespace hardtack::cpu
