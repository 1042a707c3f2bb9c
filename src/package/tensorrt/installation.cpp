#include "package/tensorrt/installation.h"

#include <fmt/ranges.h>

#include <vector>

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "toolchain/cuda_toolkit.h"

namespace hardtack::tensorrt {
namespace {

namespace fs = std::filesystem;

constexpr const char* version_header = "NvInferVersion.h";

fs::path first_holding(const char* file, const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    if (std::error_code unreadable; fs::exists(folder / file, unreadable)) return folder;
  }
  return {};
}

/// An archive has include/ and lib/. JetPack and the Debian packages add the machine's name.
std::optional<Installation> installed_in(const fs::path& root, const Target& target) {
  const std::string machine = fmt::format("{}-linux-gnu", target.architecture.name);
  Installation found{
      first_holding(version_header, {root / "include" / machine, root / "include", root}),
      first_holding("libnvinfer.so", {root / "lib" / machine, root / "lib64", root / "lib"})};
  return found.headers.empty() ? std::nullopt : std::optional(std::move(found));
}

std::vector<std::string> usual_roots() {
  if (const std::optional<std::string> named = environment_variable("TENSORRT_ROOT"))
    return {*named};
  return {"/usr", "/usr/local/tensorrt", "/opt/tensorrt"};
}

}  // namespace

std::string Installation::identity() const {
  return fmt::format("{}\n{}", file_stamp(headers / version_header), libraries.string());
}

std::optional<Installation> find_installation(const std::string& folder, const Target& target) {
  if (folder == "none" || (folder.empty() && target.gpu.is_jetson && !this_machine_is_a_jetson()))
    return std::nullopt;
  const std::vector<std::string> roots = folder.empty() ? usual_roots() : std::vector{folder};
  for (const std::string& root : roots) {
    if (std::optional<Installation> found = installed_in(fs::absolute(root), target)) return found;
  }
  throw EnvironmentError("cannot find TensorRT's headers in {}",
                         printable(fmt::to_string(fmt::join(roots, ", "))))
      .with_hint(
          "install libnvinfer-dev, name the folder that has include/ and lib/ with --tensorrt DIR, "
          "or write only the sources and a Makefile with --tensorrt none");
}

}  // namespace hardtack::tensorrt
