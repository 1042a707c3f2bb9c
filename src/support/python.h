// Tools that come as Python packages.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace hardtack {

struct PythonPackage {
  std::filesystem::path python;  ///< An interpreter. The folder may not be on its search path.
  std::filesystem::path folder;
};

/// Looks where pip installed this program, and in the .venv of the checkout that built it. Then it
/// asks the Python beside this program, and that on PATH.
std::optional<PythonPackage> find_python_package(std::string_view name);

}  // namespace hardtack
