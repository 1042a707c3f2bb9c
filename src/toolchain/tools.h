// What every toolchain does with the programs that it runs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/process.h"

namespace hardtack {

void append(std::vector<std::string>& words, const std::vector<std::string>& more);

/// Changes when the words do, or a program that one of them names.
std::string command_identity(const std::vector<std::string>& command);

/// How the program ended, and the first lines that it printed.
std::string describe_failure(const std::string& program, const ProcessResult& result);

/// Runs a tool that writes on the disk of `scratch`. If it fails and that is full, its errors say
/// so: zig may just abort.
ProcessResult run_tool(const std::vector<std::string>& command, const ProcessOptions& options,
                       const std::filesystem::path& scratch);

/// Throws EnvironmentError if the program failed for lack of disk space or memory.
void throw_if_starved(const std::string& program, const ProcessResult& result);

}  // namespace hardtack
