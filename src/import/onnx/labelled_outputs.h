#pragma once

#include <vector>

#include "import/file_details.h"
#include "import/onnx/proto.h"

namespace hardtack::onnx {

/// The outputs that are strings or maps, with the labels of the classifier or ZipMap behind each.
std::vector<LabelledOutput> labelled_outputs(const GraphProto& graph);

}  // namespace hardtack::onnx
