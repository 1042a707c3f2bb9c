// NumPy's files, read and written by the same code as in a built executable.
#pragma once

#include <filesystem>

#include "run/data/named_tensor.h"

namespace hardtack {

Tensor read_npy(const std::filesystem::path& path);
NamedTensors read_npz(const std::filesystem::path& path);

void write_npy(const std::filesystem::path& path, const Tensor& tensor);
void write_npz(const std::filesystem::path& path, const NamedTensors& tensors);

/// Floats may round. Throws UserError if the value of an integer would change.
Tensor convert_tensor(const Tensor& tensor, DType dtype);

}  // namespace hardtack
