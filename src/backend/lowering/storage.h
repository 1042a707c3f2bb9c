#pragma once

#include "backend/lowering/fusion.h"
#include "backend/lowering/module.h"

namespace hardtack::lowering {

/// Where the values of one graph are in memory, and where they are going to be.
class Storage {
 public:
  Storage(Module& module, const Constants& constants, const Fusion& fusion)
      : module_(module), constants_(constants), fusion_(fusion) {}

  /// Where a value can be read, if it is an input or a baked constant or has been written.
  std::optional<Location> find(Value value);
  void set_written(Value value, Location location) { written_[value] = std::move(location); }

  /// Where a stored value is to be written: where it was asked for, inside the value that will
  /// contain it, or else in a buffer of its own.
  Location destination(Value value);
  void ask_for(Value value, const Location& location) {
    destinations_.try_emplace(value, location);
  }

  /// Where an operand of a concat or a pad lies in the result.
  Location part_for(const Use& use);

 private:
  std::optional<Location> place(Value value);

  Module& module_;
  const Constants& constants_;
  const Fusion& fusion_;
  std::map<Value, Location> written_;
  std::map<Value, Location> destinations_;
  std::map<const Node*, std::vector<Dim>> part_starts_;
};

}  // namespace hardtack::lowering
