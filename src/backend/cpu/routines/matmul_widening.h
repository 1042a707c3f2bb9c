// Products with weights that stay small in memory: runtime/kernels/matmul_widening.h.
#pragma once

#include <cstdint>

#include "backend/cpu/routines/routine.h"

namespace hardtack::cpu {

/// In the order of HT_WEIGHTS_F32 and the rest.
enum class WeightFormat : std::uint8_t { f32, f16, bf16, i8, i4 };

/// How a matrix is stored: see runtime/kernels/weight_words.h.
struct WordLayout {
  WeightFormat format = WeightFormat::f32;
  std::int64_t depth = 0;
  std::int64_t columns = 0;
  std::int64_t block = 0;  ///< Steps along the depth that share a scale.
  bool has_zero_points = false;

  bool has_scales() const { return format >= WeightFormat::i8; }
  /// Steps along the depth in a word.
  std::int64_t word_steps() const;
  /// Words in a column.
  std::int64_t words() const;
  std::int64_t blocks() const;
  std::int64_t panels() const;
};

/// Operands: a and the words, then any scales and any zero points.
Routine choose_widening_matmul(const MatMulProblem& problem, const WordLayout& layout,
                               const Target& target);

}  // namespace hardtack::cpu
