#include "support/python.h"

#include <fmt/format.h>

#include "support/process.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

std::optional<PythonPackage> in_environment(const fs::path& prefix, std::string_view name) {
  std::error_code no_folder;
  for (const fs::directory_entry& python : fs::directory_iterator(prefix / "lib", no_folder)) {
    const fs::path folder = python.path() / "site-packages" / name;
    if (fs::is_directory(folder, no_folder)) return PythonPackage{prefix / "bin/python", folder};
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
  std::optional<PythonPackage> package =
      in_environment(own_executable().parent_path().parent_path() / ".venv", name);
  if (!package) package = of_interpreter("python3", name);
  if (!package) package = of_interpreter("python", name);
  return package;
}

}  // namespace hardtack
