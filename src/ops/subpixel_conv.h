// The parts of conv_transpose(), for a pass that does its ordinary convolution in another way.
#pragma once

#include <functional>

#include "ops/builder.h"

namespace hardtack {

/// Convolves the input with `filters`, giving a result with these axes of space.
using FilterConvolver =
    std::function<Value(Value filters, const op::Conv& conv, const Shape& space)>;

/// The body of conv_transpose(), for an input of shape `input`.
Value subpixel_conv(Builder& b, const Shape& input, Value weights,
                    const std::vector<Window>& windows, std::int64_t groups,
                    const Shape& result_space, const FilterConvolver& convolve);

/// The windows that a conv_transpose node was made with. Its padding is known_integers().
std::vector<Window> windows_of_conv_transpose(const Node& node);

}  // namespace hardtack
