#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "routine_cases.h"
#include "support/process.h"

namespace hardtack::cpu {
namespace {

Target target_with(std::string_view isa_name) {
  const auto isa = std::ranges::find(all_isas(), isa_name, &Isa::name);
  return {.isa = *isa, .l1_bytes = 32 << 10, .l2_bytes = 512 << 10};
}

void expect_close(const RoutineCall& call, const std::vector<float>& result) {
  if (call.gives_integers) {
    std::vector<double> sums(result.size());
    std::ranges::transform(result, sums.begin(),
                           [](float bits) { return std::bit_cast<std::int32_t>(bits); });
    ASSERT_EQ(sums, call.expected) << call.name;
    return;
  }
  double largest = 0;
  for (const double value : call.expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  for (std::size_t i = 0; i < result.size(); ++i) {
    const double expected = call.expected[i];
    const bool close = result[i] == expected || (std::isnan(result[i]) && std::isnan(expected)) ||
                       std::abs(result[i] - expected) <= 5e-6 * largest;
    ASSERT_TRUE(close) << call.name << ": row " << i / call.columns << ", column "
                       << i % call.columns << " is " << result[i] << ", not " << expected;
  }
}

void check(const std::vector<RoutineCall>& calls, const Isa& isa,
           const std::vector<std::string>& compiler,
           const std::vector<std::string>& emulator = {}) {
  if (!find_program(compiler[0])) GTEST_SKIP() << compiler[0] << " is not installed";
  const std::vector<std::vector<float>> results = run_routines(calls, isa, compiler, emulator);
  if (results.empty()) GTEST_SKIP() << "compiled only: this CPU lacks " << isa.name;
  for (std::size_t i = 0; i < calls.size(); ++i) expect_close(calls[i], results[i]);
}

/// At most so many of each kind. Each table begins with its most common cases.
std::vector<RoutineCall> first_calls(const Target& target, std::size_t matmuls, std::size_t convs,
                                     std::size_t attentions) {
  std::vector<RoutineCall> calls;
  const auto take = [&](std::vector<RoutineCall> more, std::size_t count) {
    more.resize(std::min(count, more.size()));
    calls.insert(calls.end(), more.begin(), more.end());
  };
  take(matmul_calls(target), matmuls);
  take(integer_matmul_calls(target), matmuls);
  take(conv_calls(target), convs);
  take(integer_conv_calls(target), convs);
  take(attention_calls(target), attentions);
  return calls;
}

std::vector<RoutineCall> integer_calls(const Target& target) {
  std::vector<RoutineCall> calls = integer_matmul_calls(target);
  for (RoutineCall& call : integer_conv_calls(target)) calls.push_back(std::move(call));
  return calls;
}

class Routines : public testing::TestWithParam<std::string_view> {
 protected:
  const Target target_ = target_with(GetParam());
};

TEST_P(Routines, MatchPlainLoopsUnderSanitizers) {
  check(first_calls(target_, SIZE_MAX, SIZE_MAX, SIZE_MAX), target_.isa,
        {"gcc", "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
}

TEST_P(Routines, MatchPlainLoopsWhenSpecialised) {
  check(first_calls(target_, 2, 3, 1), target_.isa, {"clang", "-O2"});
}

std::vector<std::string_view> isas_of_this_family() {
#ifdef __x86_64__
  return {"avx2", "avx2x2", "avx512", "sse2", "generic", "scalar"};
#else
  return {"generic"};
#endif
}

INSTANTIATE_TEST_SUITE_P(, Routines, testing::ValuesIn(isas_of_this_family()),
                         [](const auto& test) { return std::string(test.param); });

TEST(RoutinesUnderGcc, MatchPlainLoopsWhenSpecialised) {
  const Target target = target_with(isas_of_this_family().front());
  check(first_calls(target, 3, 3, 1), target.isa, {"gcc", "-O2"});
}

#ifdef __x86_64__
// The sets that they extend have the instruction in plain C.
TEST(VnniRoutines, MatchPlainLoopsWhenEmulated) {
  check(integer_calls(target_with("avx_vnni")), *find_isa("avx2"), {"gcc", "-O0"});
  check(integer_calls(target_with("avx512_vnni")), *find_isa("avx2x2"), {"gcc", "-O0"});
}

TEST(VnniRoutines, MatchPlainLoops) {
  for (const std::string_view isa : {"avx_vnni", "avx512_vnni"}) {
    const Target target = target_with(isa);
    for (const char* compiler : {"gcc", "clang"})
      check({integer_matmul_calls(target).front()}, target.isa, {compiler, "-O2"});
  }
}
#endif

struct EmulatedCpu {
  std::string isa, compiler, qemu, model;
};

class RoutinesOnArm : public testing::TestWithParam<EmulatedCpu> {
 protected:
  /// With no flag that names the instruction set, on the oldest processor that has it.
  static void check_emulated(const std::vector<RoutineCall>& calls, const std::string& level) {
    const EmulatedCpu& cpu = GetParam();
    if (!find_program(cpu.qemu)) GTEST_SKIP() << cpu.qemu << " is not installed";
    check(calls, *find_isa(cpu.isa), {cpu.compiler, level, "-static"},
          {cpu.qemu, "-cpu", cpu.model});
  }

  /// A set that extends another differs only in its products of bytes.
  static std::vector<RoutineCall> calls(std::size_t count) {
    const Target target = target_with(GetParam().isa);
    return target.isa.extends.empty() ? first_calls(target, count, count, count / 2)
                                      : integer_calls(target);
  }
};

TEST_P(RoutinesOnArm, MatchPlainLoops) { check_emulated(calls(SIZE_MAX), "-O0"); }

TEST_P(RoutinesOnArm, MatchPlainLoopsWhenSpecialised) { check_emulated(calls(3), "-O2"); }

INSTANTIATE_TEST_SUITE_P(
    , RoutinesOnArm,
    testing::Values(EmulatedCpu{"neon", "aarch64-linux-gnu-gcc", "qemu-aarch64", "cortex-a53"},
                    EmulatedCpu{"neon_dot", "aarch64-linux-gnu-gcc", "qemu-aarch64", "cortex-a76"},
                    EmulatedCpu{"neon32", "arm-linux-gnueabihf-gcc", "qemu-arm", "cortex-a8"}),
    [](const auto& test) { return test.param.isa; });

TEST(CompactRoutines, MatchPlainLoopsUnderSanitizers) {
  Target target = target_with("scalar");
  target.optimize_size = true;
  target.architecture.platform = Platform::bare_metal;
  check(first_calls(target, SIZE_MAX, SIZE_MAX, 0), target.isa,
        {"gcc", "-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
}

TEST(Packing, IsTheSameForEveryInstructionSet) {
  const std::vector<RoutineCall> narrow = conv_calls(target_with("avx2"));
  const std::vector<RoutineCall> wide = conv_calls(target_with("avx512"));
  for (std::size_t i = 0; i < narrow.size(); ++i) {
    const Packing a = narrow[i].routine.packing.value();
    const Packing b = wide[i].routine.packing.value();
    EXPECT_EQ(a.format, b.format) << narrow[i].name;
    EXPECT_TRUE(a.pack(narrow[i].operands[1]) == b.pack(wide[i].operands[1])) << narrow[i].name;
  }
}

}  // namespace
}  // namespace hardtack::cpu
