#include "toolchain/compiler_check.h"

#include <algorithm>
#include <charconv>

#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

struct Signature {
  std::string_view architecture;
  std::string_view definition;  ///< Of a macro, by its compilers.
  std::string_view words;
  std::string_view example;
};

// Compilers for Cortex-M define __arm__ too, so it comes first.
constexpr Signature signatures[] = {
    {"x86_64", "__x86_64__ 1", "x86-64", "x86_64-linux-gnu-gcc"},
    {"aarch64", "__aarch64__ 1", "64-bit Arm", "aarch64-linux-gnu-gcc"},
    {"thumb", "__ARM_ARCH_PROFILE 77", "Cortex-M",
     "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard"},
    {"thumb", "__ARM_ARCH_PROFILE 'M'", "Cortex-M", ""},
    {"arm", "__arm__ 1", "32-bit Arm", "arm-linux-gnueabihf-gcc"},
    {"riscv64", "__riscv_xlen 64", "64-bit RISC-V", "riscv64-linux-gnu-gcc"},
    {"wasm32", "__wasm32__ 1", "WebAssembly", "clang --target=wasm32-wasi -msimd128"},
};

/// Before it, a frame has at most 512 bytes.
constexpr int oldest_clang_for_solana = 17;

/// 0 for another compiler.
int clang_version(std::string_view macros) {
  constexpr std::string_view definition = "#define __clang_major__ ";
  int version = 0;
  if (const std::size_t start = macros.find(definition); start != std::string_view::npos)
    std::from_chars(macros.begin() + start + definition.size(), macros.end(), version);
  return version;
}

}  // namespace

void check_compiler_suits(const Target& target, std::string_view compiler,
                          std::string_view macros) {
  const auto defines = [&](std::string_view definition) {
    return macros.find(fmt::format("#define {}\n", definition)) != std::string_view::npos;
  };
  const Architecture& architecture = target.architecture;
  if (architecture.platform == Platform::solana) {
    // It is told the target, and so may be for any by default.
    if (clang_version(macros) >= oldest_clang_for_solana) return;
    throw UserError("{} is not Clang 17 or later, which alone compiles for {}", printable(compiler),
                    target.name)
        .with_hint("leave out --cc, or give a compiler such as \"clang-19\"");
  }
  const Signature* wanted =
      std::ranges::find(signatures, architecture.name, &Signature::architecture);
  if (wanted == std::end(signatures)) return;  // A host of a kind that we do not know.
  const Signature* found = std::ranges::find_if(signatures, defines, &Signature::definition);
  if (found == std::end(signatures) || found->architecture != architecture.name) {
    throw UserError("{} compiles for {}, but {} is {}", printable(compiler),
                    found == std::end(signatures) ? "another architecture" : found->words,
                    target.name, wanted->words)
        .with_hint("leave out --cc, or give a compiler such as \"{}\"", wanted->example);
  }
  if (architecture.name != "arm") return;
  if (!defines("__ARM_PCS_VFP 1") || !defines("__linux__ 1")) {
    throw UserError("{} does not compile for hard-float Linux, which {} is", printable(compiler),
                    target.name)
        .with_hint("leave out --cc, or give a compiler such as \"{}\"", wanted->example);
  }
  if (target.zig_cpu == architecture.oldest_cpu && !defines("__ARM_ARCH 6")) {
    throw UserError("{} does not compile for ARMv6, which {} is", printable(compiler), target.name)
        .with_hint("leave out --cc, or give a compiler whose libraries too are built for ARMv6");
  }
}

}  // namespace hardtack
