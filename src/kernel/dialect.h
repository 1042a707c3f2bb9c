// The kinds of C that kernels are printed in.
#pragma once

#include <string_view>

namespace hardtack::kernel {

/// What a target's C has, and which files of runtime/ make up for the rest. Each dialect's files
/// give a function the same name.
struct Dialect {
  std::string_view f32_type;
  std::string_view f64_type;
  /// If not, a float is held as its bits, and whatever is done to one is a call.
  bool has_floats;
  bool has_signed_division;
  /// If not, kernels must not be vectorised.
  bool has_vectors;
  /// Qualifies a pointer to what a kernel only reads, so that its loads may pass its stores.
  std::string_view read_only = {};

  std::string_view base_header;     ///< What any kernel needs, unless the back end sees to that.
  std::string_view integer_header;  ///< Operations on integers.
  std::string_view float_header;    ///< Simple operations on floats, and conversions.
  std::string_view exact_header;    ///< floor, ceil, round and sqrt.
  std::string_view math_header;     ///< exp, log and their like.
  std::string_view sort_header;
};

/// For CPUs.
const Dialect& standard_c();

/// For Solana's virtual machine. No loop in its files turns a number of times that depends on data.
const Dialect& integer_c();

/// For NVIDIA's GPUs, where a thread works on single numbers.
const Dialect& cuda_c();

}  // namespace hardtack::kernel
