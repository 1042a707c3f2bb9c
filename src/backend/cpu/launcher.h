#pragma once

#include "backend/cpu/storage.h"

namespace hardtack::cpu {

/// Builds the kernels that write a graph's values, and adds their launches to the module.
class Launcher : private RoutineMemory {
 public:
  Launcher(Module& module, const Constants& constants, Storage& storage)
      : module_(module), constants_(constants), storage_(storage) {}

  /// Computes a value, or copies it if it is somewhere else already.
  void write(Value value, const Location& to, const Origin& origin = {});
  void write_chain(const std::vector<const Node*>& chain, const Location& to);
  void write_borders(const Node& pad, const Location& to);
  void write_prefix_scan(const Node& scan, const Location& to);
  void write_scatter(const Node& scatter, const Location& to);
  void write_sort(const Node& sort, const Location& to);

 private:
  Address address_of(Value value, const kernel::Index& index) override;
  void make_dense(Value value) override;
  plan::Pointer pack(Value weights, const std::optional<Packing>& packing) override;

  template <typename Write>
  void launch_loops(std::string_view kind, const TensorType& type, const Location& to,
                    Origin origin, Write write);

  Module& module_;
  const Constants& constants_;
  Storage& storage_;
};

}  // namespace hardtack::cpu
