#pragma once

#include <string_view>

namespace hardtack {

/// Throws UserError, saying how to get a model that we can read, if the bytes are those of a file
/// that people mistake for one. `expected` is what it should be: "an ONNX model".
void refuse_foreign_format(std::string_view bytes, std::string_view expected);

}  // namespace hardtack
