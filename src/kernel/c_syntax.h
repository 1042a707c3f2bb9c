// How the pieces of the IR are spelled in C.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/scalar_op.h"
#include "kernel/dialect.h"

namespace hardtack::kernel {

/// A bool is a uint8_t, and a 16-bit float a uint16_t.
std::string_view c_type(DType dtype, const Dialect& dialect = standard_c());

std::string c_literal(const Tensor& scalar, const Dialect& dialect = standard_c());
std::string c_literal(float value);

/// Prints dimensions as expressions of type ht_index.
struct DimPrinter {
  /// The name of an atom, if it has one. Every symbol must.
  std::function<std::optional<std::string>(const Dim& atom)> name_of;
  /// If not empty, the ht_call* that is told when the arithmetic overflows.
  std::string checked_by;
  /// Whether to compute in 64 bits: a number that is data need not fit an ht_index.
  bool is_wide = false;
  const Dialect* dialect = &standard_c();

  std::string operator()(const Dim& dim) const;
  /// What an atom is in terms of its operands, even if it has a name.
  std::string definition(const Atom& atom) const;
};

/// Operands are names or literals. `dtype` is that of the last.
std::string scalar_expression(ScalarOp function, DType dtype, const std::vector<std::string>& x,
                              const Dialect& dialect);
std::string vector_expression(ScalarOp function, DType dtype, const std::vector<std::string>& x);
std::string convert_expression(DType from, DType to, const std::string& x, const Dialect& dialect);
std::string convert_vector_expression(DType from, DType to, const std::string& x);
std::string reinterpret_expression(DType from, DType to, const std::string& x,
                                   const Dialect& dialect);

/// The file of runtime/ that the function's expression needs, or "" if it needs none.
std::string_view header_for(ScalarOp function, DType dtype, bool vector, const Dialect& dialect);

}  // namespace hardtack::kernel
