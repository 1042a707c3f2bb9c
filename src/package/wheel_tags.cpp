#include "package/wheel_tags.h"

#include <sys/utsname.h>

#include <set>

#include "support/error.h"

namespace hardtack {
namespace {

/// Of a host that has no row in the table of targets.
std::string own_machine() {
  utsname names{};
  HT_ASSERT(::uname(&names) == 0);
  return names.machine;
}

}  // namespace

std::vector<std::string> wheel_platforms(const Target& target, bool is_portable) {
  const Architecture& architecture = target.architecture;
  if (architecture.name.empty()) return {"linux_" + own_machine()};
  const bool is_arm = architecture.name == "arm";
  const bool is_riscv = architecture.name == "riscv64";
  const std::string machine(is_arm ? "armv7l" : architecture.name);

  std::set<std::string> tags;
  // An older pip knows no manylinux for RISC-V.
  if (!is_portable || is_arm || is_riscv) tags.insert("linux_" + machine);
  // On an ARMv8 processor a 32-bit system may have this name, which an older pip takes literally.
  if (is_arm) tags.insert("linux_armv8l");
  // A Pi Zero takes no manylinux. Its code runs on the later processors too.
  if (is_arm && target.zig_cpu == architecture.oldest_cpu) tags.insert("linux_armv6l");

  if (is_portable && is_riscv) {  // The first of each that there is for it.
    tags.insert({"manylinux_2_31_" + machine, "musllinux_1_2_" + machine});
  } else if (is_portable) {
    // The pip that came with Python 3.9.0 knows only the older spelling. On 32 bits, musl 1.2
    // renamed the functions that take a time.
    tags.insert({"manylinux2014_" + machine, "manylinux_2_17_" + machine,
                 (is_arm ? "musllinux_1_2_" : "musllinux_1_1_") + machine});
  }
  return {tags.begin(), tags.end()};
}

}  // namespace hardtack
