// Operations that keep their name in the graph, so that passes and back ends can recognise them.
#pragma once

#include <string_view>

#include "ops/builder.h"

namespace hardtack {

namespace composite_name {
inline constexpr std::string_view softmax = "softmax";
inline constexpr std::string_view normalize = "normalize";
inline constexpr std::string_view gelu = "gelu";
inline constexpr std::string_view attention = "attention";
inline constexpr std::string_view conv_transpose = "conv_transpose";
inline constexpr std::string_view dequantize = "dequantize";
inline constexpr std::string_view bounded_product = "bounded_product";
}  // namespace composite_name

/// Attribute: "axes".
Value softmax(Builder& b, Value x, const Axes& axes);

/// (x - mean) / sqrt(variance + epsilon) over `axes`. Attributes: "axes", "epsilon".
Value normalize(Builder& b, Value x, const Axes& axes, double epsilon);

/// Attribute: "tanh", 1 for the approximation.
Value gelu(Builder& b, Value x, bool tanh_approximation);

/// softmax(scale * q k^T + bias) v, for q [batch..., queries, depth], k [batch..., keys, depth],
/// v [batch..., keys, width] and, if given, bias [batch..., queries, keys]. Operands are broadcast
/// to those shapes before the node is made. Attribute: "scale".
Value attention(Builder& b, Value q, Value k, Value v, Value bias, double scale);

/// The transpose of op::Conv, for x [n, space..., c] and weights [c, k / groups, window...]. Cell j
/// of input i adds to output i * stride + j * dilation - padding, where padding may be negative.
Value conv_transpose(Builder& b, Value x, Value weights, const std::vector<Window>& windows,
                     std::int64_t groups, const Shape& result_space);

/// What `product` makes of i16 operands `x` and `y`: one op::MatMul or op::Conv, which is all of
/// the body. The caller promises that no element of `x` is larger than `x_limit` in magnitude, nor
/// of `y` than `y_limit`, so a back end may multiply several in one word. Attributes: "x_limit",
/// "y_limit", and "product", which tells one body from another.
Value bounded_product(Builder& b, Value x, Value y, std::int64_t x_limit, std::int64_t y_limit,
                      const std::function<Value(Builder&, Value x, Value y)>& product);

}  // namespace hardtack
