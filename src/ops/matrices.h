#pragma once

#include <string_view>

#include "ops/builder.h"

namespace hardtack {

/// Swaps the last two axes.
Value transpose_matrices(Builder& b, Value x);

/// As numpy.matmul(): a vector is a matrix of one row on the left, and of one column on the right.
Value matrix_product(Builder& b, Value left, Value right);

/// As numpy.einsum().
Value einsum(Builder& b, std::string_view equation, const Values& operands);

}  // namespace hardtack
