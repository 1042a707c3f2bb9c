// PyTorch's .pt2 files, which only PyTorch can read. The Python package converts them to ONNX.
#pragma once

#include "driver/model_source.h"

namespace hardtack {

/// If `source` is a .pt2 file, makes it stand for its conversion, which is checked against PyTorch
/// and kept in the cache, and gives its dimensions the ranges that it was exported with.
void convert_if_pytorch(ModelSource& source, const std::string& cc);

/// Throws UserError if options allow a size that a converted model was not exported for.
void check_exported_ranges(const ModelSource& source);

}  // namespace hardtack
