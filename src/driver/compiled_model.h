#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "backend/cpu/compile.h"
#include "import/import.h"
#include "passes/precision.h"

namespace hardtack {

/// A MODEL of the command line, with the options that go with it.
struct ModelSource {
  std::filesystem::path path;
  std::string name;  ///< As the user gave it; empty to take it from the path.
  ImportOptions import;
  std::optional<Precision> precision;  ///< Absent for the target's usual one.
  /// The user's own file, if `path` is a conversion of it. `lease` keeps that in the cache.
  std::filesystem::path converted_from;
  std::shared_ptr<const void> lease;
  std::vector<ModelSource> converted_pieces;  ///< The later pieces of a chain that are such.

  const std::filesystem::path& given_path() const {
    return converted_from.empty() ? path : converted_from;
  }
};

/// The given name, which must be a usable C identifier, or if it is empty one made from `fallback`.
std::string checked_name(const std::string& given, const std::string& fallback);

/// NAME: the given one, or one made from the file's name.
std::string model_name(const ModelSource& source);

/// A model that is imported, optimised and planned for a target, but not yet written as C.
class CompiledModel {
 public:
  CompiledModel(const ModelSource& source, const Target& target, const StageObserver& observe = {});

  /// As it was imported.
  const Model& model() const { return model_; }
  const cpu::Compilation& compilation() const { return compilation_; }

 private:
  Model model_;
  cpu::Compilation compilation_;
};

}  // namespace hardtack
