// The flags that go with a MODEL, whichever verb takes it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/import_flags.h"
#include "cli/verb.h"
#include "driver/model_source.h"

namespace hardtack::cli {

struct ModelFlags {
  ImportFlags import;
  std::string precision;
  std::vector<std::string> calibrate;
  std::vector<std::string> keep_float;
  std::optional<double> max_error;
  std::string optimize;
  bool tune = false;
  std::string tuning;
  std::string weights;
  std::string cc;
  std::string cuda;
  std::vector<std::string> cuda_arch;
  bool chain = false;
  std::vector<std::string> pieces;  ///< What follows the MODEL of a verb that takes one.

  bool operator==(const ModelFlags&) const = default;

  Flags declare();
  Flag pieces_flag();
  Flag tune_flag();

  void refuse_unchained_pieces() const;
  /// Throws UserError if there are flags for CUDA, and none of the named targets is a GPU.
  void check_cuda_is_wanted(const std::vector<std::string>& targets) const;

  /// Reads `[NAME=]MODEL` arguments, and gives each model the options that are meant for it.
  /// `name` is that of --name.
  std::vector<ModelSource> sources(std::span<const std::string> arguments,
                                   const std::string& name = {}) const;
  ModelSource source(const std::string& argument, const std::string& name = {}) const;
};

}  // namespace hardtack::cli
