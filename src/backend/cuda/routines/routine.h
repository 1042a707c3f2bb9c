// Heavy kernels are hand-written templates, in runtime/cuda/kernels/. A file of this folder plans
// the calls of each: in which tiles, with its weights packed how. Strides count elements.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/lowering/routine_operands.h"
#include "target/target.h"

namespace hardtack::cuda {

struct RoutineOperand {
  std::string field;
  DType dtype;
  lowering::Address address;  ///< Its offset may depend on the batch.
};

/// The kernel for a routine `f` is
///
///     const ht_index batch = blockIdx.x / blocks;
///     f_problem<types...> problem = {};
///     problem.field = ...;
///     f<template_arguments...>(problem, blockIdx.x % blocks, epilogue);
///
/// and the routine gives each result to the epilogue, an ht_epilogue of cuda/kernels/epilogue.h.
struct RoutineCall : lowering::Matrices {
  std::string function;  ///< "ht_matvec"
  std::string header;    ///< "cuda/kernels/matvec.h"
  std::string kind;      ///< What `inspect` calls it, if not the function's name.
  std::vector<std::string> types;
  std::vector<std::string> template_arguments;
  std::vector<RoutineOperand> operands;
  std::vector<std::pair<std::string, Dim>> sizes;
  std::vector<std::pair<std::string, float>> factors;
  int threads = 0;  ///< Of a block.
  Dim blocks;       ///< For each matrix of the batch.
  /// How many blocks must fit on a multiprocessor at once. If that is left to the assembler, it may
  /// spill registers to fit one more.
  std::optional<int> resident_blocks;
  Dim operations;
};

/// The most that a thread loads at once.
constexpr std::int64_t vector_bytes = 16;

/// Whether every element that steps of `strides` reach from `start` is provably at a multiple of
/// `bytes` in memory. Those of a caller's tensors never are.
bool is_aligned(const lowering::Address& start, const Shape& strides, DType dtype,
                const plan::Program& program, std::int64_t bytes = vector_bytes);

/// Whether it is attention whose heads fit in shared memory.
bool is_fused_attention(const Node& node);
RoutineCall plan_attention(const Node& node, lowering::Launcher& launcher);

/// Whether each constant filter of a convolution reads one channel, through a small window.
bool is_depthwise_conv(const Node& node, const lowering::Constants& constants);
RoutineCall plan_depthwise_conv(const Node& node, const Gpu& gpu, lowering::Launcher& launcher);

// Of several calls, the sizes of a run give blocks to only one.

std::vector<RoutineCall> plan_matmul(const Node& node, const Gpu& gpu,
                                     lowering::Launcher& launcher);
std::vector<RoutineCall> plan_conv(const Node& node, const Gpu& gpu, lowering::Launcher& launcher);

}  // namespace hardtack::cuda
