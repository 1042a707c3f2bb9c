#include "deploy/processor.h"

#include <elf.h>
#include <fmt/ranges.h>

#include <set>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack {
namespace {

/// What is needed, as /proc/cpuinfo names it.
struct IsaFeatures {
  std::string_view isa;
  std::string_view features;
};

constexpr IsaFeatures isa_features[] = {
    {"avx2", "avx2 fma"},
    {"avx2x2", "avx2 fma"},
    {"avx512", "avx2 fma avx512f avx512vl avx512bw avx512dq"},
    {"neon32", "neon"},
};

struct HwcapBit {
  std::string_view architecture;
  int bit;
  std::string_view feature;
};

constexpr HwcapBit hwcap_bits[] = {
    {"arm", 12, "neon"},        {"arm", 13, "vfpv3"},      {"arm", 16, "vfpv4"},
    {"arm", 17, "idiva"},       {"aarch64", 8, "atomics"}, {"aarch64", 10, "asimdhp"},
    {"aarch64", 20, "asimddp"},
};

/// Empty unless it is an ELF file for one of ours.
std::string_view family_of(const std::filesystem::path& program) {
  const MappedFile file(program);
  const std::string_view bytes = file.text();
  if (bytes.size() < sizeof(Elf32_Ehdr) || !bytes.starts_with(ELFMAG)) return {};
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  constexpr std::size_t machine = offsetof(Elf32_Ehdr, e_machine);
  switch (byte(machine) | byte(machine + 1) << 8) {
    case EM_X86_64: return "linux-x86_64";
    case EM_AARCH64: return "linux-aarch64";
    case EM_ARM: return "linux-armv7";
    case EM_RISCV: return "linux-riscv64";
    default: return {};
  }
}

std::set<std::string> needed_features(const Payload& payload, const Target& target) {
  std::set<std::string> needed;
  for (const ManifestModel& model : payload.models) {
    // Only the program knows whether it calls what a set adds to another. It says so when it is
    // run.
    const Isa* built_for = find_isa(model.isa);
    if (built_for == nullptr) continue;
    for (const auto& [isa, features] : isa_features) {
      if (isa != built_for->name && isa != built_for->extends) continue;
      for (const std::string& feature : split(features, ' ')) needed.insert(feature);
    }
  }
  if (target.name != payload.target) return needed;
  for (const auto& [architecture, bit, feature] : hwcap_bits) {
    if (architecture == target.architecture.name && (target.hwcap >> bit & 1) != 0) {
      needed.emplace(feature);
    }
  }
  return needed;
}

}  // namespace

Target target_of(const Payload& payload) {
  const bool has_row = payload.target != "host" && !payload.target.starts_with("ssh-");
  const std::string_view family = family_of(payload.folder / payload.program.path);
  if (!family.empty()) {
    Target target = find_target(has_row ? payload.target : family);
    if (target.architecture.platform == Platform::linux_kernel) return target;
  }
  throw UserError("{} is built for {}, and only code for a CPU under Linux can go there",
                  printable(payload.folder.string()), printable(payload.target))
      .with_hint("build it for the host, as in -t linux-x86_64 or -t pi4");
}

void check_processor(const Payload& payload, const Target& target, const ProbedDevice& device,
                     const std::string& url) {
  const std::string_view architecture = target.architecture.name;
  // A 64-bit Arm that runs 32-bit code at all has every instruction of ARMv7.
  if (architecture == "arm" && device.kernel == "aarch64") return;
  if (architecture != device.kernel) {
    throw UserError("code for {} ({}) cannot run on {}, which is {} ({})",
                    printable(payload.target), architecture, url, device.kernel, device.target.cpu)
        .with_hint("build it with -t {}", device.target.name);
  }
  std::set<std::string> missing = needed_features(payload, target);
  for (const std::string& feature : device.features) missing.erase(feature);
  if (missing.empty()) return;
  throw UserError("code for {} cannot run on {}, whose processor ({}) lacks {}",
                  printable(payload.target), url, device.target.cpu, fmt::join(missing, ", "))
      .with_hint("build it with -t {}", device.target.name);
}

}  // namespace hardtack
