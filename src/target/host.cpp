// The row of the table that describes this machine.
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>

#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"
#include "target/target.h"

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

namespace hardtack {
namespace {

#ifdef __x86_64__

// These tests also ask whether the system saves the registers.
std::string_view best_isa() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return "sse2";
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  if (avx512) return __builtin_cpu_supports("avx512vnni") ? "avx512_vnni" : "avx512";
  // Older compilers have no name for this one.
  std::array<unsigned, 4> leaf{};
  const bool has_leaf = __get_cpuid_count(7, 1, leaf.data(), &leaf[1], &leaf[2], &leaf[3]) != 0;
  return has_leaf && (leaf[0] >> 4 & 1) != 0 ? "avx_vnni" : "avx2";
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

std::string_view best_isa() {
  // Bits of AT_HWCAP, from Linux's asm/hwcap.h.
#if defined(__aarch64__)
  return (::getauxval(AT_HWCAP) & 1U << 20) != 0 ? "neon_dot" : "neon";
#elif defined(__arm__)
  return (::getauxval(AT_HWCAP) & 1U << 12) != 0 ? "neon32" : "generic";
#else
  return "generic";
#endif
}

std::string processor_name() { return "this machine's processor"; }

#endif

// Linking with the system's glibc spares the first build the minutes that zig needs to compile
// musl. Naming an old version lets the executable run on older systems too.
#if defined(__x86_64__) && defined(__GLIBC__)
constexpr Architecture architecture = {.name = "x86_64", .triple = "x86_64-linux-gnu.2.17"};
#elif defined(__x86_64__)
constexpr Architecture architecture = {.name = "x86_64", .triple = "x86_64-linux-musl"};
#elif defined(__aarch64__) && defined(__GLIBC__)
constexpr Architecture architecture = {.name = "aarch64", .triple = "aarch64-linux-gnu.2.17"};
#else
constexpr Architecture architecture = {.pointer_bytes = sizeof(void*), .triple = "native"};
#endif

Isa host_isa() {
  const std::string name = environment_variable("HARDTACK_ISA").value_or(std::string(best_isa()));
  if (const Isa* isa = find_isa(name)) return *isa;
  std::vector<std::string_view> names;
  for (const Isa& isa : all_isas()) names.push_back(isa.name);
  throw UserError("HARDTACK_ISA is '{}', which is no instruction set", printable(name))
      .with_hint("unset it, or choose one of: {}", fmt::join(names, ", "));
}

}  // namespace

Target host_target() {
  Target target{.name = "host",
                .cpu = processor_name(),
                .architecture = architecture,
                .isa = host_isa(),
                .l1_bytes = 32 << 10,
                .l2_bytes = 512 << 10};
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (const long bytes = ::sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0) target.l1_bytes = bytes;
  if (const long bytes = ::sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) target.l2_bytes = bytes;
#endif
  return target;
}

}  // namespace hardtack
