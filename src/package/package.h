// The KINDs of package. Each has a file of its own here, and a row in package.cpp.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "package/enclave/options.h"
#include "package/glow/options.h"
#include "package/manifest.h"
#include "toolchain/cache.h"
#include "toolchain/toolchain.h"

namespace hardtack {

struct ImportOptions;
namespace tensorrt {
struct Installation;
struct Plugin;
}  // namespace tensorrt

struct ModelFiles {
  std::string name;
  /// Holds NAME.c, NAME.h and NAME.c.weights (for a GPU, .cu) and, if there is a toolchain, NAME.o
  /// or the files of a Solana program.
  std::filesystem::path folder;
  ManifestModel description;     ///< All but its files and kinds.
  std::filesystem::path source;  ///< The model's own file.
  const ImportOptions* import = nullptr;
  /// Only for --emit tensorrt. If they are pieces, the folder has their files and not the model's.
  std::shared_ptr<const std::vector<tensorrt::Plugin>> plugins;

  std::filesystem::path file(std::string_view suffix) const {
    return folder / (name + std::string(suffix));
  }
};

/// What packages are made from.
struct PackageInput {
  std::string name;                ///< Of the whole: with one model, that model's.
  std::vector<ModelFiles> models;  ///< All that the package holds.
  const Target* target = nullptr;
  const Toolchain* toolchain = nullptr;  ///< Null unless a kind needs a compiler.
  const Cache* cache = nullptr;
  std::filesystem::path scratch;  ///< For intermediate files.
  std::string runtime_version;    ///< That a stand-in wheel claims; empty for its usual one.
  glow::BundleOptions bundle;
  const tensorrt::Installation* tensorrt = nullptr;  ///< Null to write only a plugin's sources.
  enclave::Options enclave;
  bool separate_weights = false;   ///< Then the models' objects have none.
  std::string image;               ///< --image: a container image's reference, or empty.
  std::vector<std::string> kinds;  ///< All that the command asks for.

  bool has_kind(std::string_view kind) const;
  std::vector<std::filesystem::path> objects() const;
};

struct PackageKind {
  std::string_view name;
  bool needs_compiler = true;
  bool one_for_each_model = false;  ///< Otherwise one package holds all of a command's models.
  /// Whether it can be made for this target. Null if it suits all.
  bool (*suits)(const Target& target) = nullptr;
  /// Adds the package's files to the folder `out`.
  void (*make)(const PackageInput& input, const std::filesystem::path& out) = nullptr;
  /// Throws UserError, before anything is compiled, for a model that it cannot hold. Or null.
  void (*check)(const std::filesystem::path& model, const ImportOptions& options) = nullptr;
  /// Further names for its files. Or null.
  Links (*links)() = nullptr;
  /// Makes a wheel that stands in for a runtime. Or null. If `wheel` is chosen too, that is this
  /// one and not the plain one. A kind that has this and no `make` cannot go without `wheel`.
  void (*make_stand_in)(const PackageInput& input, const std::filesystem::path& out) = nullptr;
  /// Of such a wheel, once chosen: the kind that it comes from, which is also its package's name.
  std::string_view stands_in_for;
  /// It holds the executable of each model or, if `server` is chosen too, the server of all.
  bool is_enclave = false;
};

/// Whether its programs can go with --separate-weights.
bool can_read_weights(const PackageKind& kind);

bool has_kind(std::span<const PackageKind> kinds, std::string_view name);
bool has_enclave(std::span<const PackageKind> kinds);

std::span<const PackageKind> all_package_kinds();

/// The names of those that suit a target.
std::vector<std::string_view> package_kinds(const Target& target);

/// The named kinds, each once and in the table's order, or the target's usual ones if none is
/// named. Throws UserError for one that is unknown or does not suit the target.
std::vector<PackageKind> choose_package_kinds(std::vector<std::string> names, const Target& target);

/// For a kind that stands in for a runtime: throws UserError for an option that changes the model.
void refuse_changes(std::string_view kind, const std::filesystem::path& model,
                    const ImportOptions& options);

void make_executable(const PackageInput& input, const std::filesystem::path& out);
void make_server(const PackageInput& input, const std::filesystem::path& out);
void make_oci(const PackageInput& input, const std::filesystem::path& out);
void make_gramine(const PackageInput& input, const std::filesystem::path& out);
void make_occlum(const PackageInput& input, const std::filesystem::path& out);
void make_scone(const PackageInput& input, const std::filesystem::path& out);
void make_solana_program(const PackageInput& input, const std::filesystem::path& out);
void make_source(const PackageInput& input, const std::filesystem::path& out);
void make_cuda_source(const PackageInput& input, const std::filesystem::path& out);
void make_static_library(const PackageInput& input, const std::filesystem::path& out);
void make_shared_library(const PackageInput& input, const std::filesystem::path& out);
void make_glow_bundle(const PackageInput& input, const std::filesystem::path& out);
void make_tensorrt(const PackageInput& input, const std::filesystem::path& out);
void make_wheel(const PackageInput& input, const std::filesystem::path& out);
void make_onnxruntime(const PackageInput& input, const std::filesystem::path& out);
void check_for_onnxruntime(const std::filesystem::path& model, const ImportOptions& options);
Links onnxruntime_links();
std::string onnxruntime_build_info(const PackageInput& input);
void make_onnxruntime_wheel(const PackageInput& input, const std::filesystem::path& out);
void make_paddle_wheel(const PackageInput& input, const std::filesystem::path& out);
void check_for_paddle(const std::filesystem::path& model, const ImportOptions& options);

}  // namespace hardtack
