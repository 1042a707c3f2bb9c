#include "run/runner.h"

#include "run/native_runner.h"

namespace hardtack {

bool can_run(std::string_view target) { return target == "host"; }

std::unique_ptr<Runner> make_runner(const Built& built) {
  if (!can_run(built.target)) {
    throw EnvironmentError("this machine cannot run what was built for {}", built.target)
        .with_hint("copy {} to such a machine, and run it there", built.folder.string());
  }
  return make_native_runner(built);
}

}  // namespace hardtack
