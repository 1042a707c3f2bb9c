#pragma once

#include "backend/cpu/functions.h"
#include "backend/cpu/weights.h"
#include "plan/program.h"

namespace hardtack::cpu {

/// Where a tensor is. Strides count elements.
struct Location {
  plan::Pointer start;
  Shape strides;

  bool operator==(const Location&) const = default;
};

/// What lowering a graph makes: a program, and the functions and weights that it refers to.
class Module {
 public:
  explicit Module(Target target);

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
  void launch_routine(const RoutineCall& call, kernel::Kernel epilogue, plan::Launch launch,
                      const Origin& origin);
  void copy(const TensorType& type, const Location& from, const Location& to, const Origin& origin);

  const Target target;
  plan::Program program;
  Functions functions;
  Weights weights;

 private:
  void add_launch(plan::Launch launch, Instance instance, const Origin& origin);

  plan::BufferId weights_buffer_;
  plan::BufferId seed_;
};

/// Whether it is row-major with no gaps.
bool is_dense(const Location& location, const Shape& shape);

/// The part of a location that begins at `index`.
Location part_of(const Location& whole, DType dtype, const kernel::Index& index);

}  // namespace hardtack::cpu
