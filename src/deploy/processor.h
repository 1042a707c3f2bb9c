// Whether a build can run on a host.
#pragma once

#include "deploy/payload.h"
#include "run/ssh/probe.h"

namespace hardtack {

/// The build's row of the table. One for `host` or for a device has none, and gets its family's.
/// Throws UserError unless the program is one for Linux on a CPU.
Target target_of(const Payload& payload);

/// Throws UserError if the host is of another architecture, or lacks instructions that are needed.
void check_processor(const Payload& payload, const Target& target, const ProbedDevice& device,
                     const std::string& url);

}  // namespace hardtack
