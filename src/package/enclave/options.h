#pragma once

namespace hardtack::enclave {

/// What an enclave is sized for. Each is 0 if its flag was not given, which counts as 1.
struct Options {
  int threads = 0;  ///< Of one run.
  int workers = 0;  ///< Of the server: how many runs go on at once.
};

}  // namespace hardtack::enclave
