#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "import/import.h"
#include "run/data/named_tensor.h"

namespace hardtack {

/// Gives the input that a key names or, for no key, the one that the whole file is for.
using InputFinder = std::function<const DeclaredInput&(const std::optional<std::string>& key)>;

/// Reads nested arrays, or an object that holds those by name.
NamedTensors decode_json(std::string_view bytes, const InputFinder& find_input);

/// An object of nested arrays. JSON lacks NaN and the infinities, so they are written as strings.
std::string encode_json(const NamedTensors& tensors);

}  // namespace hardtack
