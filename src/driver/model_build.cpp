#include "driver/model_build.h"

#include "driver/back_end.h"
#include "support/error.h"
#include "support/files.h"
#include "support/sha256.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

std::string stamps_of(const std::vector<fs::path>& files) {
  std::string stamps;
  for (const fs::path& file : files) stamps += file_stamp(file);
  return stamps;
}

}  // namespace

HashedModel::HashedModel(const ModelSource& source)
    : source_(source),
      name_(model_name(source)),
      files_(model_files(source.path, source.import)),
      stamps_(stamps_of(files_)) {
  for (const FixedInput& fixed : source.import.fixed)
    digest_ += fmt::format("{} {}\n", to_string(fixed.value.type()), sha256(fixed.value.bytes()));
  for (const fs::path& file : files_) digest_ += sha256_of_file(file) + "\n";
}

std::uintmax_t HashedModel::bytes() const {
  std::uintmax_t total = 0;
  for (const fs::path& file : files_) {
    std::error_code no_size;
    const std::uintmax_t bytes = fs::file_size(file, no_size);
    if (!no_size) total += bytes;
  }
  return total;
}

void HashedModel::check_unchanged() const {
  if (stamps_of(files_) == stamps_) return;
  throw UserError("{} changed while it was being built", printable(source_.path.string()))
      .with_hint("build it again");
}

ModelFiles build_model(const HashedModel& model, const Target& target, const Toolchain* toolchain,
                       bool is_for_bundle, const fs::path& folder, const StepReporter& report,
                       ModelDemands demands) {
  if (toolchain != nullptr) toolchain->check_suits_target();
  ModelFiles files{.name = model.name(), .folder = folder};
  report("Optimising " + files.name);
  files.description = back_end_of(target).build(
      {model.source(), target, toolchain, is_for_bundle, files, report, demands});
  model.check_unchanged();  // Or the result would be filed under another model's key.
  if (toolchain != nullptr) files.description.compiler = toolchain->version();
  return files;
}

}  // namespace hardtack
