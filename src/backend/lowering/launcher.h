#pragma once

#include "backend/lowering/draft.h"

namespace hardtack::lowering {

/// An element in memory.
struct Address {
  plan::Pointer base;
  Dim offset;  ///< In elements.
};

/// Builds the kernels that write a graph's values, and adds their launches to the module.
class Launcher {
 public:
  Launcher(Module& module, const Constants& constants, Storage& storage)
      : module_(module), constants_(constants), storage_(storage) {}

  /// Computes a value, or copies it if it is somewhere else already.
  void write(Value value, const Location& to, const Origin& origin = {});
  void write_chain(const std::vector<const Node*>& chain, const Location& to);
  void write_borders(const Node& pad, const Location& to);
  void write_prefix_scan(const Node& scan, const Location& to);
  void write_scatter(const Node& scatter, const Location& to);
  void write_sort(const Node& sort, const Dim& wanted, const Location& to);

  // For a back end's routines.

  const Constants& constants() const { return constants_; }
  const plan::Program& program() const { return module_.program; }
  Draft start_draft(const TensorType& result) { return {constants_, storage_, result}; }
  /// Of an operand, which may be a view of what is in memory.
  Address address_of(Value value, const kernel::Index& index);
  /// Copies a value so that from now on it is dense.
  void make_dense(Value value);
  /// Where a dense copy is, which is made if there is none.
  plan::Pointer dense(Value value);
  plan::Pointer pack(Value weights, const std::optional<Packing>& packing) {
    return module_.add_weights(weights, packing);
  }

 private:
  template <typename Write>
  void launch_loops(std::string_view kind, const TensorType& type, const Location& to,
                    Origin origin, Write write);

  Module& module_;
  const Constants& constants_;
  Storage& storage_;
};

}  // namespace hardtack::lowering
