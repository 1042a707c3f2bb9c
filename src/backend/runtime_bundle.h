#pragma once

#include <set>
#include <string>

namespace hardtack {

/// Pastes files of runtime/ into one source, each once and after what it includes.
class RuntimeBundle {
 public:
  /// Of runtime/isa/, only this instruction set's file is taken from now on.
  void choose_isa(std::string_view isa) { isa_file_ = "isa/" + std::string(isa) + ".h"; }

  /// The text of the file and of those that it includes, less what was pasted before.
  std::string paste(std::string_view path);

 private:
  std::string isa_file_;
  std::set<std::string, std::less<>> pasted_ = {"hardtack.h"};  // NAME.h holds it.
};

}  // namespace hardtack
