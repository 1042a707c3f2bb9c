#include "driver/build_checks.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "driver/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

void check_plugin_options(const BuildOptions& options, const std::vector<PackageKind>& kinds) {
  if (!has_kind(kinds, "tensorrt") && !(options.plugins.empty() && options.tensorrt.empty())) {
    throw UserError("--plugin and --tensorrt are only for a TensorRT plugin")
        .with_hint("add --emit tensorrt, with -t cuda or a Jetson");
  }
  if (options.plugins.empty() || kinds.size() == 1) return;
  throw UserError(
      "with --plugin only pieces of the model are compiled, so --emit takes no other kind")
      .with_hint("build the others by themselves, with another -o");
}

void check_image_options(const BuildOptions& options, const std::vector<PackageKind>& kinds) {
  if (options.image.empty() || has_kind(kinds, "oci")) return;
  throw UserError("--image is only for a container image").with_hint("add --emit oci");
}

void check_enclave_options(const enclave::Options& options, const std::vector<PackageKind>& kinds) {
  if ((options.threads != 0 || options.workers != 0) && !has_enclave(kinds)) {
    throw UserError("--enclave-threads and --enclave-workers are only for an enclave")
        .with_hint("add --emit gramine, occlum or scone");
  }
  if (options.workers != 0 && !has_kind(kinds, "server")) {
    throw UserError("--enclave-workers is only for an enclave that holds the server")
        .with_hint("add server to --emit, or use --enclave-threads");
  }
}

void check_separate_weights(const BuildOptions& options, const std::vector<PackageKind>& kinds) {
  if (!options.separate_weights) return;
  if (!allows_separate_weights(options.target)) {
    throw UserError("--separate-weights is only for Linux on a processor, and not for {}",
                    options.target.name)
        .with_hint("leave it out");
  }
  for (const PackageKind& kind : kinds) {
    if (can_read_weights(kind)) continue;
    throw UserError("--separate-weights cannot go with --emit {}", kind.name)
        .with_hint("it is for exe, server, gramine, occlum and scone: build others by themselves");
  }
}

std::vector<std::string> distinct_names(std::span<const ModelSource> sources) {
  std::vector<std::string> names;
  for (const ModelSource& source : sources) {
    const std::string name = model_name(source);
    const auto taken = std::ranges::find(names, upper_case(name), upper_case);
    if (taken != names.end()) {
      throw UserError("{} and {} would both be called {}",
                      printable(sources[taken - names.begin()].path.string()),
                      printable(source.path.string()),
                      *taken == name ? name : upper_case(name) + " in the macros of their headers")
          .with_hint("give each its own name, as NAME=MODEL");
    }
    names.push_back(name);
  }
  return names;
}

/// As pip would normalise it.
bool is_version_number(std::string_view text) {
  const bool is_digits = text.find_first_not_of("0123456789") == std::string_view::npos;
  return is_digits && !text.empty() && text.size() <= 4 && (text == "0" || text[0] != '0');
}

void check_runtime_version(const std::string& version, const std::vector<PackageKind>& kinds) {
  if (version.empty()) return;
  if (std::ranges::all_of(kinds, [](const auto& kind) { return kind.stands_in_for.empty(); })) {
    throw UserError("--runtime-version is only for a wheel that stands in for a runtime")
        .with_hint("leave it out, or add --emit onnxruntime,wheel");
  }
  const std::vector<std::string> numbers = split(version, '.');
  if (numbers.size() != 3 || !std::ranges::all_of(numbers, is_version_number)) {
    throw UserError("--runtime-version '{}' is not a release", printable(version))
        .with_hint("give three numbers, such as 1.19.2");
  }
}

}  // namespace

void check_build(std::span<const ModelSource> sources, const BuildOptions& options,
                 const std::vector<PackageKind>& kinds) {
  check_runtime_version(options.runtime_version, kinds);
  check_plugin_options(options, kinds);
  check_image_options(options, kinds);
  check_separate_weights(options, kinds);
  check_enclave_options(options.enclave, kinds);
  for (const ModelSource& source : sources) check_options(source, options.target);
  for (const PackageKind& kind : kinds) {
    if (kind.check == nullptr) continue;
    for (const ModelSource& source : sources) kind.check(source.path, source.import);
  }
}

std::string joint_name(std::span<const ModelSource> sources, const std::string& given,
                       const std::vector<PackageKind>& kinds) {
  const std::vector<std::string> names = distinct_names(sources);
  if (names.size() == 1) return names[0];
  if (std::ranges::all_of(kinds, &PackageKind::one_for_each_model)) {
    if (given.empty()) return "";
    throw UserError("--name names one model or one library, but {} models were given", names.size())
        .with_hint(
            "name each of them (det=a.onnx rec=b.onnx), or add --emit shared, static or wheel");
  }
  std::string name = checked_name(given, fmt::to_string(fmt::join(names, "_")));
  if (std::ranges::count(names, name) > 0) {
    throw UserError("the library and one of its models would both be called {}", name)
        .with_hint("give the library another name with --name");
  }
  return name;
}

}  // namespace hardtack
