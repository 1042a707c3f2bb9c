// Heavy kernels are hand-written templates, in runtime/cuda/kernels/. A file of this folder plans
// the calls of each: in which tiles, with its weights packed how. Strides count elements.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "backend/lowering/launcher.h"
#include "kernel/index.h"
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
///     f_problem<types...> problem;
///     problem.field = ...;
///     f<template_arguments...>(problem, blockIdx.x % blocks,
///                              [&](ht_index row, ht_index column, float value) { epilogue });
///
/// and the routine calls the epilogue once for each result.
struct RoutineCall {
  std::string function;  ///< "ht_matmul"
  std::string header;    ///< "cuda/kernels/matmul.h"
  std::vector<std::string> types;
  std::vector<std::string> template_arguments;
  std::vector<RoutineOperand> operands;
  std::vector<std::pair<std::string, Dim>> sizes;
  std::vector<std::pair<std::string, float>> factors;
  int threads = 0;  ///< Of a block.
  Dim blocks;       ///< For each matrix of the batch.

  Dim batches = 1;
  Dim batch;
  Dim row;
  Dim column;
  kernel::Index index;  ///< Into the node's result, in terms of the three above.
  Dim operations;
};

RoutineCall plan_matmul(const Node& node, const Gpu& gpu, lowering::Launcher& launcher);
RoutineCall plan_conv(const Node& node, const Gpu& gpu, lowering::Launcher& launcher);
RoutineCall plan_depthwise_conv(const Node& node, const Gpu& gpu, lowering::Launcher& launcher);
RoutineCall plan_attention(const Node& node, const Gpu& gpu, lowering::Launcher& launcher);

}  // namespace hardtack::cuda
