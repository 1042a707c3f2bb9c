#include <charconv>

#include "import/paddle/operators.h"
#include "ops/shapes.h"

namespace hardtack::paddle {
namespace {

template <typename Number>
bool parse(std::string_view text, Number& number) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end;
}

/// The legacy `value` is a float, so the exact number is also there as text.
Value fill_value(Builder& b, NodeView& node, DType dtype) {
  const std::string_view text = node.text("str_value", "");
  if (text.empty() || node.has("ValueTensor")) {
    return node.scalar({"ValueTensor", "value"}, dtype, 0);
  }
  node.ignore("value");
  if (std::int64_t integer = 0; parse(text, integer)) {
    return b.constant(Tensor::from_integers(dtype, {}, Integers{integer}));
  }
  if (double real = 0; parse(text, real)) return b.scalar(dtype, real);
  throw UserError("str_value '{}' is not a number", text);
}

Values lower_full(Builder& b, NodeView& node) {
  const Value sizes = node.integer_vector({"ShapeTensor", "ShapeTensorList", "shape"});
  const Value fill = fill_value(b, node, node.dtype("dtype", DType::f32));
  return {b.broadcast_to(fill, to_sizes(b, sizes, "size"))};
}

Values lower_full_int_array(Builder& b, NodeView& node) {
  const Integers values = node.integers("value");
  return {b.constant(
      Tensor::from_integers(node.dtype("dtype", DType::i64), {std::ssize(values)}, values))};
}

}  // namespace

OperatorTable constant_operators() {
  return {
      {"fill_constant", "full full_with_tensor", lower_full, "ValueTensor ShapeTensor"},
      {"", "full_int_array", lower_full_int_array, ""},
  };
}

}  // namespace hardtack::paddle
