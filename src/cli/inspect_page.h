// `inspect --html`: gathers all that the page shows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/verb.h"
#include "driver/model_source.h"
#include "run/inspect.h"

namespace hardtack::cli {

struct PageFlags {
  std::string file;
  std::optional<double> seconds;
  std::vector<std::string> inputs;
  int threads = 1;
  std::string on;

  bool operator==(const PageFlags&) const = default;

  Flags declare();
  /// Throws UserError if they make no sense, or if the page would replace another kind of file.
  void check() const;
};

/// Writes the page, and gives what it says of the model. `cc` is the value of --cc.
Inspection write_page(const ModelSource& source, const Target& target, const PageFlags& flags,
                      const std::string& cc);

}  // namespace hardtack::cli
