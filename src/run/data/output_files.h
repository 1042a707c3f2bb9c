// OUTPUT of the command line.
#pragma once

#include <filesystem>

#include "run/data/named_tensor.h"

namespace hardtack {

/// Throws UserError unless the extension is one that write_outputs() knows, so that a slip is found
/// before a long build.
void check_output_format(const std::filesystem::path& path);

/// Writes .npz or .json, or a single output as .npy or .png.
void write_outputs(const std::filesystem::path& path, const NamedTensors& outputs);

}  // namespace hardtack
