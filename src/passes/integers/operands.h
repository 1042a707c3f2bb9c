#pragma once

#include <optional>

#include "passes/integers/block.h"

namespace hardtack::block_float {

/// The values of the old graph, in whichever form a node's replacement needs them.
class Operands {
 public:
  Operands() = default;
  Operands(const Operands&) = delete;
  Operands& operator=(const Operands&) = delete;
  virtual ~Operands() = default;

  virtual Builder& builder() = 0;
  /// The precision of products.
  virtual int bits() const = 0;

  virtual bool is_constant(Value old) const = 0;
  /// Whether it was computed as a block, so that plain() has to convert it.
  virtual bool is_block(Value old) const = 0;

  /// In its own type.
  virtual Value plain(Value old) = 0;
  /// Of floats. They are not constants with a NaN among them.
  virtual Block block(Value old) = 0;
  /// From now on the value is what plain() gives, so that all its users see the same rounding.
  virtual void round_to_floats(Value old) = 0;
};

}  // namespace hardtack::block_float
