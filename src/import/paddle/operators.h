// The Paddle operators that we have. Each family is one file in operators/, with its own table, and
// operators.cpp lists the families.
#pragma once

#include <string_view>
#include <vector>

#include "import/paddle/node_view.h"

namespace hardtack::paddle {

/// All four texts are lists of words, with spaces between them.
struct Operator {
  std::string_view legacy_types;
  std::string_view pir_types;
  /// Writes the node in primitives, and gives the tensors of `outputs`, one after another.
  Values (*lower)(Builder& b, NodeView& node);
  /// What to call PIR's operands, in order: a legacy slot, or an attribute that became an operand.
  std::string_view inputs = "X";
  /// The legacy slots of the results, in PIR's order. A model may not read any others.
  std::string_view outputs = "Out";
};

using OperatorTable = std::vector<Operator>;

/// Null if we lack it.
const Operator* find_operator(Format format, std::string_view type);

}  // namespace hardtack::paddle
