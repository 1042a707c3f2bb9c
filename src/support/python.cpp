#include "support/python.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "support/environment.h"
#include "support/files.h"
#include "support/process.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& site, std::string_view name) {
  std::string path(name);
  std::ranges::replace(path, '.', '/');
  return site / path;
}

bool has_package(const fs::path& site, std::string_view name) {
  std::error_code no_file;
  // A package within another, as NVIDIA's are, need have no code.
  const bool is_nested = name.find('.') != std::string_view::npos;
  return fs::exists(folder_of(site, name) / (is_nested ? "." : "__init__.py"), no_file);
}

/// Where pip puts packages when it puts commands in prefix/bin. A prefix such as ~/.local serves
/// several Pythons, so the folder that hardtack itself went to comes first.
std::vector<fs::path> package_folders(const fs::path& prefix) {
  std::vector<fs::path> sites = {prefix};  // pip install --target
  for (const char* lib : {"lib", "lib64"}) {
    std::error_code no_folder;
    for (const fs::directory_entry& python : fs::directory_iterator(prefix / lib, no_folder)) {
      if (!python.path().filename().string().starts_with("py")) continue;
      sites.push_back(python.path() / "site-packages");
      sites.push_back(python.path() / "dist-packages");
    }
  }
  std::sort(sites.begin(), sites.end());
  std::stable_partition(sites.begin(), sites.end(),
                        [](const fs::path& site) { return has_package(site, "hardtack"); });
  return sites;
}

std::optional<PythonPackage> under_prefix(const fs::path& prefix, std::string_view name) {
  const fs::path python = prefix / "bin/python3";
  for (const fs::path& site : package_folders(prefix)) {
    if (has_package(site, name))
      return PythonPackage{is_executable(python) ? python : "python3", folder_of(site, name)};
  }
  return std::nullopt;
}

std::optional<PythonPackage> of_interpreter(std::string_view command, std::string_view name) {
  const std::optional<fs::path> python = find_program(command);
  if (!python) return std::nullopt;
  // It starts in the root folder because Python imports from where it stands.
  const ProcessResult found = run_process(
      {python->string(), "-c", fmt::format("import {0}; print({0}.__path__[0], end='')", name)},
      {.folder = "/"});
  if (!found.ok()) return std::nullopt;
  return PythonPackage{*python, found.out};
}

}  // namespace

std::optional<PythonPackage> find_python_package(std::string_view name) {
  const fs::path prefix = own_executable().parent_path().parent_path();
  std::optional<PythonPackage> package = under_prefix(prefix, name);
  if (!package) package = under_prefix(prefix / ".venv", name);
  if (!package) package = of_interpreter((prefix / "bin/python3").string(), name);
  if (!package) package = of_interpreter("python3", name);
  if (!package) package = of_interpreter("python", name);
  return package;
}

}  // namespace hardtack
