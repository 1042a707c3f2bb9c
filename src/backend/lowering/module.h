#pragma once

#include "backend/lowering/fusion.h"
#include "backend/lowering/growing_states.h"
#include "backend/lowering/weights.h"
#include "kernel/index.h"
#include "kernel/kernel.h"
#include "plan/program.h"

namespace hardtack::lowering {

class Launcher;

/// Where a tensor is. Strides count elements.
struct Location {
  plan::Pointer start;
  Shape strides;

  bool operator==(const Location&) const = default;
};

/// What lowering a graph makes: a program, and the weights that it refers to. A back end's own kind
/// of module says which nodes have routines, and turns kernels into functions.
class Module : public Routines {
 public:
  explicit Module(std::int64_t weights_alignment);

  plan::BufferId add_buffer(plan::Buffer buffer);
  /// Dense room in the workspace. If its size depends on data, reserve() it once that is known.
  Location declare(const TensorType& type);
  void reserve(const Location& location);
  /// Both of the above.
  Location allocate(const TensorType& type);

  plan::Pointer add_weights(Value value, const std::optional<Packing>& packing = {});
  plan::Pointer seed() const { return {seed_, 0}; }

  /// Schedules a kernel that is still scalar and serial. `launch` has its pointers, one for each
  /// array, its result and the bytes that it moves.
  void launch_loops(std::string_view kind, kernel::Kernel kernel, plan::Launch launch,
                    const Origin& origin);
  /// Writes the last of a chain of nodes: a routine's, and then its epilogue.
  virtual void launch_chain(const std::vector<const Node*>& chain, const Location& to,
                            Launcher& launcher) = 0;
  void copy(const TensorType& type, const Location& from, const Location& to, const Origin& origin);

  plan::Program program;
  Weights weights;
  /// Set before lowering, by a back end whose callers can give state room to grow.
  std::vector<GrowingState> growing_states;

 private:
  /// Transforms and prints a kernel, and gives the launch its function, sizes and tiles.
  virtual void schedule(std::string_view kind, kernel::Kernel kernel, plan::Launch& launch,
                        const Origin& origin) = 0;

  plan::BufferId weights_buffer_;
  plan::BufferId seed_;
};

/// Whether it is row-major with no gaps.
bool is_dense(const Location& location, const Shape& shape);

/// The part of a location that begins at `index`.
Location part_of(const Location& whole, DType dtype, const kernel::Index& index);

}  // namespace hardtack::lowering
