#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernel/c_syntax.h"
#include "plan/program.h"

namespace hardtack::lowering {

/// The sizes that a run keeps in its frame: every symbol, and the atoms that are known at entry.
class FrameSizes {
 public:
  explicit FrameSizes(const plan::Program& program);

  /// For what is no larger than a buffer, and so cannot overflow.
  std::string print(const Dim& dim) { return printer("")(dim); }
  std::string print_checked(const Dim& dim) { return printer("&f->call")(dim); }

  std::vector<std::string> fields;
  std::vector<std::string> definitions;  ///< Of the atoms, each after those that it uses.

 private:
  kernel::DimPrinter printer(std::string checked_by);
  std::optional<std::string> name(const Dim& atom);

  const plan::Program& program_;
  std::map<Dim, std::string> names_;
};

}  // namespace hardtack::lowering
