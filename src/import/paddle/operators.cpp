#include "import/paddle/operators.h"

#include "support/text.h"

namespace hardtack::paddle {

OperatorTable activation_operators();
OperatorTable constant_operators();
OperatorTable elementwise_operators();
OperatorTable function_operators();
OperatorTable indexing_operators();
OperatorTable matrix_operators();
OperatorTable normalization_operators();
OperatorTable rearranging_operators();
OperatorTable recurrent_operators();
OperatorTable reduction_operators();
OperatorTable resize_operators();
OperatorTable shape_operators();
OperatorTable window_operators();

namespace {

constexpr OperatorTable (*families[])() = {
    activation_operators, constant_operators,  elementwise_operators,   function_operators,
    indexing_operators,   matrix_operators,    normalization_operators, rearranging_operators,
    recurrent_operators,  reduction_operators, resize_operators,        shape_operators,
    window_operators,
};

using Index = std::map<std::string, Operator, std::less<>>;

Index index_by(std::string_view Operator::*types) {
  Index index;
  for (const auto family : families) {
    for (const Operator& row : family()) {
      for (const std::string& type : split(row.*types, ' ')) {
        const bool is_new = type.empty() || index.emplace(type, row).second;
        HT_ASSERT(is_new);
      }
    }
  }
  return index;
}

}  // namespace

const Operator* find_operator(Format format, std::string_view type) {
  static const Index legacy = index_by(&Operator::legacy_types);
  static const Index pir = index_by(&Operator::pir_types);
  const Index& index = format == Format::legacy ? legacy : pir;
  const auto found = index.find(type);
  return found == index.end() ? nullptr : &found->second;
}

}  // namespace hardtack::paddle
