// The C files that go around a model: runtime/program, laid out flat so that they need no -I.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hardtack {

/// The subfolder of a BUILT folder that holds them. No model can have this name.
inline constexpr const char* program_folder = "hardtack";

/// Writes hardtack.h, and the files of runtime/ whose paths begin with one of `prefixes`.
void write_runtime_sources(const std::vector<std::string>& prefixes,
                           const std::filesystem::path& folder);

/// Writes the thread pool.
void write_pool_sources(const std::filesystem::path& folder);

/// Writes all of the executable but the model.
void write_program_sources(const std::filesystem::path& folder);

}  // namespace hardtack
