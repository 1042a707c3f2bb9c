// Which nodes the routines of runtime/kernels/ compute, and how a node becomes a call of one.
#pragma once

#include "backend/cpu/routines/routine.h"
#include "backend/lowering/routine_operands.h"
#include "kernel/index.h"
#include "plan/program.h"

namespace hardtack::cpu {

using lowering::Address;
using lowering::Constants;

/// Whether the back end wants this composite whole.
bool keeps_composite(const Node& node);

bool has_routine(const Node& node, const Constants& constants);

/// The same, for a pass. `is_packed` says that the weights are constant, and so can be packed.
bool has_conv_routine(const Node& conv, bool is_packed);
bool has_matmul_routine(const Node& product, bool is_packed);

/// Whether it is a convolution or a matrix product of 8-bit operands, summed in i32.
bool multiplies_bytes(const Node& node);

/// Whether the node's routine can reach an operand through its views, by strides alone.
bool reads_in_place(const Node& node, Value operand, const Constants& constants);

/// A routine, called once for each matrix of a batch.
struct RoutineCall : lowering::Matrices {
  Routine routine;
  std::vector<Address> operands;  ///< Their offsets may depend on `batch`.
  Dim operations;
};

RoutineCall plan_call(const Node& node, const Target& target, lowering::Launcher& launcher);

}  // namespace hardtack::cpu
