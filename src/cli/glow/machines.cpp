#include "cli/glow/machines.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

/// Each field is a list with spaces between. A word that ends with "*" stands for any ending.
struct Machine {
  std::string_view architectures;
  std::string_view cpus;
  std::string_view target;
};

constexpr std::string_view any_arm = "arm armv* thumb thumbv*";

/// The first row that fits is taken.
constexpr Machine machines[] = {
    {"x86_64 x86-64 amd64", "*", "linux-x86_64"},
    {"i386 i486 i586 i686 x86", "*", "i386"},
    {"aarch64 arm64", "cortex-a53", "pi3"},
    {"aarch64 arm64", "cortex-a72", "pi4"},
    {"aarch64 arm64", "cortex-a76", "pi5"},
    {"aarch64 arm64", "*", "linux-aarch64"},
    {any_arm, "cortex-m0 cortex-m0plus cortex-m1 cortex-m23", "cortex-m0"},
    {any_arm, "cortex-m3", "cortex-m3"},
    {any_arm, "cortex-m4 cortex-m33 cortex-m35p cortex-m55 cortex-m85", "cortex-m4"},
    {any_arm, "cortex-m7", "cortex-m7"},
    {any_arm, "arm1176jzf-s arm1136jf-s mpcore", "linux-armv6"},
    {any_arm, "cortex-a7", "pi2"},
    {any_arm, "cortex-a53", "pi3-32"},
    {any_arm, "cortex-a15 cortex-a72", "pi4-32"},
    {any_arm, "cortex-a*", "linux-armv7"},
    {"armv6m thumbv6m armv8m.base thumbv8m.base", "generic", "cortex-m0"},
    {"armv7m thumbv7m armv7em thumbv7em armv8m.main thumbv8m.main", "generic", "cortex-m3"},
    {"armv7 armv7a armv7l thumbv7 thumbv7a armv8 armv8a", "generic", "linux-armv7"},
    {"arm armv6 armv6k armv6l", "generic", "linux-armv6"},
    {"riscv64", "*", "linux-riscv64"},
    {"bpfel bpf sbf sbpf", "*", "solana"},
};

/// Their objects are not ELF, or their calls follow other rules.
constexpr std::string_view foreign_systems =
    "apple darwin* macos* ios* windows* win32 mingw* cygwin gnux32 gnu_ilp32";

bool is_among(std::string_view word, std::string_view list) {
  return std::ranges::any_of(split(list, ' '), [&](std::string_view entry) {
    return entry.ends_with('*') ? word.starts_with(entry.substr(0, entry.size() - 1))
                                : word == entry;
  });
}

/// Glow compiled for some processors for which we make nothing but its bundles.
Target target_named(std::string_view name) {
  const auto variant = [&](std::string_view base, std::string_view triple, std::string_view cpu) {
    Target target = find_target(base);
    target.name = target.cpu = name;
    target.architecture.triple = triple;
    target.architecture.oldest_cpu = target.zig_cpu = cpu;
    return target;
  };
  if (name == "cortex-m0") return variant("cortex-m4", "thumb-freestanding-eabi", "cortex_m0");
  if (name == "cortex-m3") return variant("cortex-m4", "thumb-freestanding-eabi", "cortex_m3");
  if (name != "i386") return find_target(name);
  Target target = variant("linux-armv6", "x86-linux-musl", "pentium4");
  target.architecture.name = "i386";
  return target;
}

void check_choice(const GlowOptions& options, std::string_view name, std::string_view choices) {
  if (!options.has(name) || is_among(options.value(name), choices)) return;
  throw UserError("hardtack does not have -{}={}", name, options.value(name))
      .with_hint("it takes {}", fmt::join(split(choices, ' '), ", "));
}

void check_features(const GlowOptions& options) {
  for (const std::string& list : options.values("mattr")) {
    for (const std::string& feature : split(list, ',')) {
      if (!feature.starts_with('-') && feature != "+soft-float") continue;
      throw UserError("hardtack cannot do without a feature, as -mattr={} asks", feature)
          .with_hint("choose a processor that lacks it: -mcpu=cortex-m3 uses no FPU");
    }
  }
}

}  // namespace

Target glow_target(const GlowOptions& options) {
  check_choice(options, "float-abi", "default soft hard");
  check_choice(options, "relocation-model", "static pic");
  check_features(options);
  if (options.value("target").empty() && !options.has("march")) return host_target();

  const std::vector<std::string> triple = split(options.value("target"), '-');
  const std::string architecture = options.value("march", triple[0]);
  const std::string cpu = options.value("mcpu").empty() ? "generic" : options.value("mcpu");
  const Machine* machine = std::ranges::find_if(machines, [&](const Machine& row) {
    return is_among(architecture, row.architectures) && is_among(cpu, row.cpus);
  });
  const auto is_foreign = [](const std::string& part) { return is_among(part, foreign_systems); };
  if (machine == std::end(machines) || architecture.ends_with("eb") ||
      std::ranges::any_of(triple, is_foreign)) {
    throw UserError("hardtack cannot make a bundle for -target={} -mcpu={}",
                    options.value("target", architecture), cpu)
        .with_hint(
            "it makes little-endian ELF objects for x86_64, i386, aarch64, riscv64, bpfel, and arm "
            "with -mcpu=cortex-m0 to cortex-m85, cortex-a* or arm1176jzf-s");
  }
  if (architecture == "riscv64") check_choice(options, "mabi", "lp64d");
  Target target = target_named(machine->target);
  if (target.architecture.name == "arm" && cpu == "generic")
    note(fmt::format("warning: without -mcpu, the bundle is for {}", target.cpu));
  if (target.architecture.platform == Platform::bare_metal &&
      options.value("relocation-model") == "pic") {
    note("warning: code for Cortex-M runs only at the address that it is linked for");
  }
  return target;
}

}  // namespace hardtack::cli
