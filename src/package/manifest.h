// manifest.json, which says what a BUILT folder holds. docs/built-folders.md gives the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/model.h"
#include "package/accuracy.h"

namespace hardtack {

inline constexpr int manifest_format = 1;
inline constexpr const char* manifest_file = "manifest.json";

struct ManifestAxis {
  std::optional<std::int64_t> extent;  ///< Absent if the axis is dynamic.
  // Of dynamic axes only.
  std::string label;
  std::int64_t min = 0;
  std::int64_t typical = 0;
  std::optional<std::int64_t> max;
};

struct ManifestPort {
  std::string name;
  DType dtype = DType::f32;
  std::vector<ManifestAxis> axes;
  PortKind kind = PortKind::tensor;
  std::optional<std::string> fed_by;  ///< Of an input that is state: the output that feeds it.
  std::string pixels;                 ///< Of an input that is a frame: "u8:nhwc:bgr".
};

struct ManifestFile {
  std::string path;  ///< Relative to the folder.
  std::int64_t bytes = 0;
  std::string sha256;
};

/// The options of a build, spelt as on the command line, but with no folder before a file.
struct ManifestOptions {
  std::vector<std::string> emit;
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
  std::vector<std::string> chain;  ///< The files that follow the first.
  std::vector<std::string> plugins;
  std::string precision;
  std::string calibration;  ///< The SHA-256 of the record.
  std::string optimize;
  std::string tuning;  ///< The SHA-256 of what the tuning says of this processor.
  std::string weights;
  std::string cc;
  std::vector<int> cuda_arch;  ///< The target's own, if the flag was not given.
};

/// One launch of a kernel, at the typical sizes. Its place in the list is hardtack_job.step.
struct ManifestStep {
  std::string kernel;
  std::string kind;
  std::vector<std::string> nodes;
  std::string result;
  std::int64_t operations = 0;
  std::int64_t bytes = 0;
  std::int64_t compute_units = 0;  ///< On Solana: a bound, over all the times that it runs.
};

/// What a Solana program costs. Rents are estimates, at the rate that clusters start with.
struct ManifestProgram {
  std::int64_t transactions = 0;   ///< Of one run.
  std::int64_t compute_units = 0;  ///< Of all those: a bound for every input.
  std::int64_t program_bytes = 0;
  std::int64_t weights_accounts = 0;
  std::int64_t rent_lamports = 0;  ///< Of the program and those accounts.
  // Of the account that a run needs while it lasts; 0 if it needs none.
  std::int64_t run_bytes = 0;
  std::int64_t run_rent_lamports = 0;
};

struct ManifestModel {
  std::string name;
  std::string model_sha256;
  std::string source_sha256;  ///< Of NAME.c, which holds the hash of the weights.
  std::string hardtack_version;
  std::string isa;
  std::string compiler;  ///< Empty if nothing was compiled.
  ManifestOptions options;
  std::vector<ManifestPort> inputs;
  std::vector<ManifestPort> outputs;
  std::int64_t weights_bytes = 0;
  std::int64_t workspace_bytes = 0;                  ///< At the typical sizes, for one thread.
  std::optional<std::int64_t> most_workspace_bytes;  ///< At any size, if there is such a bound.
  // These two size an enclave, and are not stored.
  std::int64_t most_thread_bytes = 0;  ///< What each further thread adds to that bound.
  std::int64_t most_heap_bytes = 0;    ///< The part of it whose size depends on data.
  std::optional<ManifestProgram> solana;
  std::optional<Accuracy> accuracy;
  std::vector<ManifestStep> steps;
  std::vector<ManifestFile> files;  ///< Of all the packages that hold it.
};

/// Symbolic links, each to a file beside it. Only install() makes them: the cache has none.
using Links = std::map<std::string, std::string>;

struct ManifestPackage {
  std::string kind;
  std::string name;
  std::vector<std::string> models;
  std::vector<std::string> files;  ///< Packages may share some.
  Links links;
};

struct Manifest {
  std::string target;
  std::vector<ManifestModel> models;  ///< In order of name.
  std::vector<ManifestPackage> packages;
};

/// A hash of every option.
std::string fingerprint(const ManifestOptions& options);

/// Throws UserError if the folder's manifest is missing, damaged or of another format.
Manifest read_manifest(const std::filesystem::path& folder);

void write_manifest(const std::filesystem::path& folder, const Manifest& manifest);

}  // namespace hardtack
