// Tools that come as Python packages.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace hardtack {

struct PythonPackage {
  std::filesystem::path python;  ///< An interpreter that can import it.
  std::filesystem::path folder;
};

/// Looks in the .venv above this program's folder, then asks the Python on PATH.
std::optional<PythonPackage> find_python_package(std::string_view name);

}  // namespace hardtack
