#pragma once

#include <filesystem>
#include <vector>

#include "import/model_reader.h"
#include "import/paddle/location.h"
#include "import/paddle/parameters.h"
#include "import/paddle/program.h"
#include "support/files.h"

namespace hardtack::paddle {

/// A Paddle model, parsed and cut as the options say, which must outlive it.
class ModelFile final : public ModelReader {
 public:
  ModelFile(Location location, MappedFile graph, const ImportOptions& options);

  Model import() const override;
  std::vector<DeclaredInput> inputs() const override;
  std::vector<std::filesystem::path> files() const override;
  FileDetails details() const override;
  ModelNames names() const override;
  std::vector<NodeResult> results() const override;

 private:
  Model import_graph(const std::vector<DeclaredInput>& inputs, const Parameters& parameters) const;
  /// Nothing if its type is not recorded, or is one that we lack.
  std::optional<DeclaredInput> declare(const std::string& name) const;
  /// An input that --from makes.
  DeclaredInput declare_cut(const std::string& name) const;

  Location location_;
  MappedFile graph_;
  const ImportOptions& options_;
  Program program_;
  std::set<std::string> tensors_;  ///< All of them, before the cuts.
};

}  // namespace hardtack::paddle
