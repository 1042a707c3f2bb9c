#include "target/target.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace hardtack {
namespace {

constexpr Isa isas[] = {
    {"avx512", "x86-64 with AVX-512", "HT_ISA_AVX512", 16, 32},
    {"avx2", "x86-64 with AVX2 and FMA", "HT_ISA_AVX2", 8, 16},
    {"sse2", "x86-64", "HT_ISA_SSE2", 4, 16},
    {"generic", "any processor", "HT_ISA_GENERIC", 4, 16},
    // The 16-lane source lowered to AVX2, so that it can be tested without AVX-512.
    {"avx2x2", "x86-64 with AVX2 and FMA", "HT_ISA_AVX2X2", 16, 32},
};

template <typename Rows>
std::string names_of(const Rows& rows) {
  std::string names;
  for (const auto& row : rows) names += fmt::format("{}{}", names.empty() ? "" : ", ", row.name);
  return names;
}

#ifdef __x86_64__

// These tests also ask whether the system saves the registers.
std::string_view best_isa() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return "sse2";
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return avx512 ? "avx512" : "avx2";
}

std::string processor_name() {
  std::array<unsigned, 13> words{};  // The last ends the text.
  for (unsigned part = 0; part < 3; ++part) {
    unsigned* word = &words[4 * part];
    if (__get_cpuid(0x80000002 + part, word, word + 1, word + 2, word + 3) == 0) return "x86-64";
  }
  std::vector<std::string> pieces = split(reinterpret_cast<const char*>(words.data()), ' ');
  std::erase(pieces, "");
  return printable(fmt::to_string(fmt::join(pieces, " ")));
}

#else

std::string_view best_isa() { return "generic"; }
std::string processor_name() { return "this machine's processor"; }

#endif

// Linking with the system's glibc spares the first build the minutes that zig needs to compile
// musl. Naming an old version lets the executable run on older systems too.
#if defined(__x86_64__) && defined(__GLIBC__)
constexpr std::string_view host_triple = "x86_64-linux-gnu.2.17";
#else
constexpr std::string_view host_triple = "native";
#endif

Isa host_isa() {
  const std::string name = environment_variable("HARDTACK_ISA").value_or(std::string(best_isa()));
  const Isa* isa = std::ranges::find(isas, name, &Isa::name);
  if (isa == std::end(isas)) {
    throw UserError("HARDTACK_ISA is '{}', which is no instruction set", printable(name))
        .with_hint("unset it, or choose one of: {}", names_of(isas));
  }
  return *isa;
}

Target host() {
  Target target{.name = "host",
                .cpu = processor_name(),
                .triple = std::string(host_triple),
                .isa = host_isa(),
                .l1_bytes = 32 << 10,
                .l2_bytes = 512 << 10};
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (const long bytes = ::sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0) target.l1_bytes = bytes;
  if (const long bytes = ::sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) target.l2_bytes = bytes;
#endif
  return target;
}

}  // namespace

std::span<const Isa> all_isas() { return isas; }

std::vector<Target> all_targets() { return {host()}; }

Target find_target(std::string_view name) {
  const std::vector<Target> targets = all_targets();
  const auto target = std::ranges::find(targets, name, &Target::name);
  if (target == targets.end()) {
    throw UserError("this version of hardtack has no target '{}'", printable(name))
        .with_hint("the targets are: {}", names_of(targets));
  }
  return *target;
}

}  // namespace hardtack
