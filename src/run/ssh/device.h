#pragma once

#include "run/place.h"
#include "run/ssh/connection.h"
#include "run/ssh/probe.h"

namespace hardtack {

/// A Linux machine that ssh reaches. It needs a POSIX shell and basic tools; BusyBox has them all.
/// Code for its GPU is compiled there, which takes make and nvcc too.
class Device {
 public:
  /// Asks the machine what it is. Throws EnvironmentError if it cannot be reached.
  explicit Device(SshHost host);

  /// Its exact processor, under the host's target_name().
  const Target& target() const { return probe_.target; }

  /// Throws UserError if the device is of another architecture.
  void check_runs(const Target& target) const;

  Place place() const;

 private:
  SshHost host_;
  ProbedDevice probe_;
};

}  // namespace hardtack
