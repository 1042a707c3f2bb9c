// The Python package in runtime/solana/host, which has the VM, keys and transactions.
#pragma once

#include <string>
#include <vector>

#include "support/python.h"

namespace hardtack::solana {

/// Throws EnvironmentError, with the cure, if it is not installed.
PythonPackage find_solders();

/// Runs a verb of the package, and gives the JSON that it prints. It shares our standard input and
/// error, for its questions and progress. Its failures are thrown as errors of the same kind.
std::string call_host(const std::string& verb, const std::vector<std::string>& arguments);

/// Replaces this process with a verb that prints its own results and errors.
[[noreturn]] void become_host(const std::string& verb, const std::vector<std::string>& arguments);

}  // namespace hardtack::solana
