#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hardtack {

/// The files of one run whose outputs are known.
struct TestData {
  std::string title;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

/// Finds what --expect names: one file; a folder of files called input_N and output_N, or of
/// inputs.npz and expected.npz; or a folder of such folders, as ONNX's test_data_set_N are.
std::vector<TestData> find_test_data(const std::filesystem::path& path);

}  // namespace hardtack
