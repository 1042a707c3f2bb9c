// What the driver hands over for --emit tensorrt.
#pragma once

#include <string>
#include <vector>

#include "ir/model.h"
#include "package/package.h"

namespace hardtack::tensorrt {

struct PluginPort {
  std::string name;
  TensorType type;  ///< An output's sizes are formulas of the inputs'.
};

/// One layer for TensorRT: a whole model, or a piece that was compiled as one.
struct Plugin {
  std::vector<PluginPort> inputs;
  std::vector<PluginPort> outputs;
  std::vector<std::size_t> replaces;  ///< onnx::Piece::positions; empty for a whole model.
  ModelFiles files;

  /// Its node's operator type, which is no built-in one's.
  std::string type() const { return "hardtack_" + files.name; }
};

/// A plugin for the model, with no files yet. Throws UserError for what a plugin cannot be.
Plugin plugin_for(const Model& model);

}  // namespace hardtack::tensorrt
