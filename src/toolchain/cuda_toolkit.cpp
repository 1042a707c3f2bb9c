#include "toolchain/cuda_toolkit.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>
#include <set>

#include "support/environment.h"
#include "support/error.h"
#include "support/process.h"
#include "support/python.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> nvcc_in(const fs::path& toolkit) {
  return find_program((toolkit / "bin/nvcc").string());
}

/// Where NVIDIA's installers and JetPack put it: the usual link, and then the releases, newest
/// first.
std::vector<fs::path> installed_toolkits() {
  const fs::path usual = "/usr/local/cuda";
  std::vector<fs::path> folders;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(usual.parent_path(), no_folder)) {
    if (entry.path().filename().string().starts_with("cuda-")) folders.push_back(entry.path());
  }
  std::ranges::sort(folders, [](const fs::path& a, const fs::path& b) {
    return ::strverscmp(a.c_str(), b.c_str()) > 0;
  });
  folders.insert(folders.begin(), usual);
  return folders;
}

std::optional<fs::path> look_for_nvcc() {
  // These often name a folder that has only CUDA's libraries, which is no mistake.
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const std::optional<std::string> folder = environment_variable(variable);
    if (auto nvcc = folder ? nvcc_in(*folder) : std::nullopt) return nvcc;
  }
  if (auto nvcc = find_program("nvcc")) return nvcc;
  for (const fs::path& folder : installed_toolkits()) {
    if (auto nvcc = nvcc_in(folder)) return nvcc;
  }
  // The packages of earlier releases have no nvcc, but only its assembler.
  const std::optional<PythonPackage> package = find_python_package("nvidia.cu13");
  return package ? nvcc_in(package->folder) : std::nullopt;
}

}  // namespace

fs::path find_nvcc(const fs::path& toolkit) {
  if (const auto nvcc = toolkit.empty() ? look_for_nvcc() : nvcc_in(toolkit)) return *nvcc;
  if (!toolkit.empty()) {
    throw EnvironmentError("--cuda is {}, which has no bin/nvcc", printable(toolkit.string()))
        .with_hint("give the folder of a CUDA toolkit, such as /usr/local/cuda");
  }
  throw EnvironmentError("cannot find nvcc, which compiles for NVIDIA's GPUs")
      .with_hint(
          "install the CUDA toolkit, or `pip install 'cuda-toolkit[nvcc,cudart,cccl]'`; name its "
          "folder with --cuda DIR; or compile elsewhere what --emit source writes");
}

bool names_nvcc(std::string_view command) {
  return std::ranges::any_of(split_command(command), [](const std::string& word) {
    return fs::path(word).filename() == "nvcc";
  });
}

std::vector<int> capabilities_in_help(std::string_view help) {
  constexpr std::string_view prefix = "'sm_";
  std::set<int> found;
  for (std::size_t at = help.find(prefix); at != std::string_view::npos; at = help.find(prefix)) {
    help.remove_prefix(at + prefix.size());
    int capability = 0;
    const char* end = std::from_chars(help.begin(), help.end(), capability).ptr;
    if (capability > 0 && end != help.end() && *end == '\'') found.insert(capability);
  }
  return {found.begin(), found.end()};
}

std::string spell_capabilities(std::span<const int> capabilities) {
  return fmt::format("sm_{}", fmt::join(capabilities, ", sm_"));
}

std::vector<std::string> gencode_flags(std::span<const int> capabilities) {
  std::vector<std::string> flags;
  for (const int capability : capabilities) {
    flags.push_back(fmt::format("-gencode=arch=compute_{0},code=sm_{0}", capability));
    if (capability == capabilities.front() || capability == capabilities.back())
      flags.push_back(fmt::format("-gencode=arch=compute_{0},code=compute_{0}", capability));
  }
  return flags;
}

bool this_machine_is_a_jetson() {
  std::error_code unreadable;
  return fs::exists("/etc/nv_tegra_release", unreadable);
}

}  // namespace hardtack
