#pragma once

#include "backend/lowering/functions.h"
#include "backend/lowering/module.h"
#include "backend/solana/products.h"

namespace hardtack::solana {

/// A graph with fixed shapes, lowered for the chain: kernels are scalar and use only integers, and
/// a tile is as small as it can be, since a transaction may end after any.
class Module final : public lowering::Module {
 public:
  Module(const Graph& graph, Economy economy);

  /// The text of each is only the body of a C function of (arrays, begin, end).
  lowering::Functions functions;

 private:
  bool has_routine(const Node& node, const lowering::Constants& constants) const override;
  bool packs_weights(const Node& node, const lowering::Constants& constants) const override;
  bool reads_in_place(const Node&, Value, const lowering::Constants&) const override {
    return false;
  }
  bool have_epilogues() const override { return false; }
  bool ends_kernel(const Node& node) const override;

  void launch_chain(const std::vector<const Node*>& chain, const lowering::Location& to,
                    lowering::Launcher& launcher) override;
  void schedule(std::string_view kind, kernel::Kernel kernel, plan::Launch& launch,
                const Origin& origin) override;

  Economy economy_;
};

}  // namespace hardtack::solana
