// The flags that become a model's ImportOptions.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/verb.h"
#include "driver/model_source.h"

namespace hardtack::cli {

struct ImportFlags {
  std::vector<std::string> shapes;
  std::vector<std::string> dims;
  std::vector<std::string> fixed;
  std::vector<std::string> from;
  std::vector<std::string> to;
  std::vector<std::string> states;
  std::vector<std::string> operators;
  std::vector<std::string> pixels;
  std::vector<std::string> model_pixels;
  std::vector<std::string> means;
  std::vector<std::string> scales;
  std::vector<std::string> resizes;

  Flags declare();

  /// Gives each model the options that are meant for it.
  void apply(std::span<ModelSource> sources) const;

  bool operator==(const ImportFlags&) const = default;
};

}  // namespace hardtack::cli
