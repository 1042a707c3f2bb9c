#pragma once

#include <string>

#include "cli/model_flags.h"
#include "driver/built.h"
#include "run/placement.h"

namespace hardtack::cli {

/// MODEL|BUILT, and how to run it.
struct ProgramFlags {
  std::string path;
  std::string name;
  std::string target;
  std::string on;
  ModelFlags model;

  Flags declare();

  bool names_built() const { return is_built(path); }
  /// Throws UserError if options were given that only a MODEL can take.
  PlacedModel open() const;
  ModelSource source() const;
  PlacedModel build(const ModelSource& source) const;
};

}  // namespace hardtack::cli
