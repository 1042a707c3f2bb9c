#pragma once

#include <map>

#include "backend/lowering/packing.h"
#include "ir/graph.h"

namespace hardtack::lowering {

/// The layout of the blob of weights. Nothing is computed until it is written.
class Weights {
 public:
  /// Each value starts at a multiple of `alignment`, a power of two.
  explicit Weights(std::int64_t alignment) : alignment_(alignment) {}

  /// The offset of a constant value, as it is or packed.
  std::int64_t add(Value value, const std::optional<Packing>& packing = {});

  std::int64_t bytes() const { return bytes_; }
  /// The room that each value takes, in order.
  std::vector<std::int64_t> sizes() const;
  bool has_layout_of(const Weights& other) const { return offsets_ == other.offsets_; }

  /// Holds one value in memory at a time.
  void write(const std::function<void(std::span<const std::byte>)>& write) const;

 private:
  struct Entry {
    Value value;
    std::optional<Packing> packing;
    std::int64_t bytes;
  };

  std::int64_t padding_after(std::int64_t bytes) const { return -bytes & (alignment_ - 1); }

  std::int64_t alignment_;
  std::vector<Entry> entries_;
  std::map<std::pair<Value, std::string>, std::int64_t> offsets_;
  std::int64_t bytes_ = 0;
};

}  // namespace hardtack::lowering
