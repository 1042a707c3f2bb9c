// The runner of the generic executable, wherever that can be started.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "run/place.h"
#include "support/process.h"

namespace hardtack {

/// One start of an executable. It reads and writes only files in `folder`, by their bare names.
struct Invocation {
  std::filesystem::path executable;
  std::vector<std::string> arguments;
  std::filesystem::path folder;
  std::string output;  ///< The file that it writes, if any. It then prints nothing.
};

/// Runs an invocation to its end, and leaves what it wrote in its folder.
using Launch = std::function<ProcessResult(const Invocation&)>;

/// Starts executables on this machine, after the words of an emulator if there are any.
Launch launch_here(std::vector<std::string> emulator = {});

/// `executable` is what `launch` is given to start.
std::unique_ptr<Runner> program_runner(const Built& built, const std::filesystem::path& executable,
                                       const Location& location, Launch launch);

/// A place where `launch` starts the executable, and tensors pass through temporary files.
Place program_place(const Location& location, Launch launch);

}  // namespace hardtack
