// Between the two tensors of a sequence or an optional, and the tensors that it holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/data/named_tensor.h"

namespace hardtack {

/// What a sequence or an optional holds: nothing if it is absent.
using Contents = std::optional<std::vector<Tensor>>;

/// The key of its tensor at a position: "name.0" in a sequence, and "name" in an optional.
std::string element_name(const std::string& name, PortKind kind, std::size_t position);

/// Appends the two tensors to `tensors`. The contents all have the type `dtype`.
void append_packed(NamedTensors& tensors, const std::string& name, PortKind kind, DType dtype,
                   const Contents& contents);

/// Of the two tensors that begin at `first`.
Contents contents_at(NamedTensors::const_iterator first);

/// As files hold them: each pair gives way to its contents.
NamedTensors unpacked(const NamedTensors& tensors);

}  // namespace hardtack
