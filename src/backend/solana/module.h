#pragma once

#include <set>

#include "backend/lowering/module.h"
#include "backend/solana/products.h"

namespace hardtack::solana {

/// A C function of (arrays, begin, end). Equal ones are kept once.
struct Function {
  std::string name;
  std::string kind;
  std::string body;
  Origin origin;  ///< Of its first launch.
};

/// A graph with fixed shapes, lowered for the chain: kernels are scalar and use only integers, and
/// a tile is as small as it can be, since a transaction may end after any.
class Module final : public lowering::Module {
 public:
  Module(const Graph& graph, Economy economy);

  std::vector<Function> functions;
  std::set<std::string> headers;  ///< The files of runtime/ that they need.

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

  int add_function(std::string_view kind, const std::string& body, const Origin& origin);

  Economy economy_;
  std::map<std::string, int> by_body_;
};

}  // namespace hardtack::solana
