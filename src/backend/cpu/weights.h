#pragma once

#include <map>

#include "backend/cpu/routines/routine.h"
#include "ir/graph.h"

namespace hardtack::cpu {

/// The layout of the blob of weights. Nothing is computed until it is written.
class Weights {
 public:
  /// The offset of a constant value, as it is or packed.
  std::int64_t add(Value value, const std::optional<Packing>& packing = {});

  std::int64_t bytes() const { return bytes_; }
  bool has_layout_of(const Weights& other) const { return offsets_ == other.offsets_; }

  /// Holds one value in memory at a time.
  void write(const std::function<void(std::span<const std::byte>)>& write) const;

 private:
  struct Entry {
    Value value;
    std::optional<Packing> packing;
    std::int64_t bytes;
  };

  std::vector<Entry> entries_;
  std::map<std::pair<Value, std::string>, std::int64_t> offsets_;
  std::int64_t bytes_ = 0;
};

}  // namespace hardtack::cpu
