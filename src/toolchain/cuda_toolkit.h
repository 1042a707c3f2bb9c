// Where NVIDIA's toolkit is, and what its nvcc can do.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hardtack {

/// The nvcc in `toolkit` or, if that is empty, the first that is in $CUDA_HOME, $CUDA_PATH, on
/// PATH, in /usr/local/cuda or cuda-X.Y, or in NVIDIA's Python packages. Throws EnvironmentError,
/// with the cure, if there is none.
std::filesystem::path find_nvcc(const std::filesystem::path& toolkit);

/// Whether a value of --cc runs a program called nvcc.
bool names_nvcc(std::string_view command);

/// The compute capabilities that `nvcc --help` lists, oldest first. Unlike --list-gpu-code, every
/// release has that.
std::vector<int> capabilities_in_help(std::string_view help);

/// "sm_75, sm_80"
std::string spell_capabilities(std::span<const int> capabilities);

/// Machine code for each capability, and PTX of the oldest and the newest, which a driver compiles
/// for a GPU that none of that suits.
std::vector<std::string> gencode_flags(std::span<const int> capabilities);

bool this_machine_is_a_jetson();

}  // namespace hardtack
