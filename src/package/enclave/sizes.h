// What a program needs in an enclave, from its models' memory plans. docs/enclaves.md has the sums.
#pragma once

#include <string>
#include <vector>

#include "package/enclave/enclave.h"

namespace hardtack::enclave {

struct Budget {
  Sizes sizes;                         ///< But for the image, which only the linked program tells.
  std::vector<std::string> arguments;  ///< That hold the program to it.
};

/// These throw UserError if a size has no bound.
Budget budget_of_executable(const PackageInput& input);
Budget budget_of_server(const PackageInput& input);

std::int64_t image_size(const std::filesystem::path& program);

}  // namespace hardtack::enclave
