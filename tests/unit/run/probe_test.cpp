#include "run/ssh/probe.h"

#include <gtest/gtest.h>

#include "support/error.h"

namespace hardtack {
namespace {

constexpr std::string_view armv6_features = "half thumb fastmult vfp edsp java tls";
constexpr std::string_view armv7_features =
    "half thumb fastmult vfp edsp neon vfpv3 tls vfpv4 idiva idivt vfpd32 lpae evtstrm";
constexpr std::string_view armv8_features = "fp asimd evtstrm crc32 cpuid";
constexpr std::string_view armv8_2_features =
    "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc asimddp";

std::string header(std::string_view machine, int bits) {
  return fmt::format("system: Linux\nmachine: {}\nshell: \177ELF{}\n", machine,
                     bits == 32 ? '\1' : '\2');
}

/// In the layout of /proc/cpuinfo. Even a Pi Zero gives its architecture as 7.
std::string core(std::string_view part, std::string_view features) {
  return fmt::format(
      "processor\t: 0\nBogoMIPS\t: 108.00\nFeatures\t: {} \nCPU implementer\t: 0x41\n"
      "CPU architecture: 7\nCPU variant\t: 0x0\nCPU part\t: {}\nCPU revision\t: 3\n\n",
      features, part);
}

TEST(ProbedDevice, FindsTheRowOfEachArmBoard) {
  const struct {
    std::string_view machine;
    int bits;
    std::string_view part;
    std::string_view features;
    std::string_view row;
  } boards[] = {
      {"armv6l", 32, "0xb76", armv6_features, "pi-zero"},
      {"armv7l", 32, "0xc07", armv7_features, "pi2"},
      {"armv7l", 32, "0xd03", armv7_features, "pi3-32"},
      {"aarch64", 64, "0xd03", armv8_features, "pi3"},
      {"aarch64", 64, "0xd08", armv8_features, "pi4"},
      {"aarch64", 32, "0xd08", armv8_features, "pi4-32"},
      {"armv8l", 32, "0xd08", armv7_features, "pi4-32"},
      {"aarch64", 64, "0xd0b", armv8_2_features, "pi5"},
      {"aarch64", 32, "0xd0b", armv8_2_features, "pi4-32"},
      {"aarch64", 64, "0xd0b", armv8_features, "linux-aarch64"},
      {"aarch64", 64, "0xd0c", armv8_2_features, "linux-aarch64"},
      {"armv7l", 32, "0xc09", "half thumb fastmult vfp edsp vfpv3 vfpv3d16 tls", "linux-armv7"},
      {"armv7l", 32, "0xc07", "half thumb fastmult vfp edsp vfpv3 vfpv3d16 tls", "linux-armv7"},
  };
  for (const auto& board : boards) {
    const std::string one = core(board.part, board.features);
    std::string text = header(board.machine, board.bits);
    text.append(one).append(one).append("Model\t\t: Board\n");
    EXPECT_EQ(read_probe(text).target.name, board.row) << text;
  }
}

TEST(ProbedDevice, GivesUnlikeCoresTheirFamily) {
  const ProbedDevice probe = read_probe(header("aarch64", 64) + core("0xd08", armv8_features) +
                                        core("0xd03", armv8_features));
  EXPECT_EQ(probe.target.name, "linux-aarch64");
}

TEST(ProbedDevice, TellsTheKernelFromTheSystem) {
  const ProbedDevice probe = read_probe(header("aarch64", 32) + core("0xd08", armv8_features));
  EXPECT_EQ(probe.kernel, "aarch64");
  EXPECT_EQ(probe.target.architecture.name, "arm");
}

TEST(ProbedDevice, TakesCachesAndHalvesWhatIsShared) {
  const ProbedDevice probe =
      read_probe(header("aarch64", 64) +
                 "cache: 1 Data 16K 0\ncache: 1 Instruction 48K 0\n"
                 "cache: 2 Unified 2048K 0-3\ncache: 3 Unified 8192K 0-3\ncache:\n" +
                 core("0xd08", armv8_features));
  EXPECT_EQ(probe.target.l1_bytes, 16 << 10);
  EXPECT_EQ(probe.target.l2_bytes, 1 << 20);
}

TEST(ProbedDevice, GivesX86OneSetOfKernels) {
  const auto isa_for = [](const std::string& flags) {
    const Target target = read_probe(header("x86_64", 64) + "flags\t\t: sse2 " + flags).target;
    EXPECT_TRUE(target.faster_isas.empty());
    return target.isa.name;
  };
  EXPECT_EQ(isa_for("avx"), "sse2");
  EXPECT_EQ(isa_for("fma avx2 avx512f"), "avx2");
  EXPECT_EQ(isa_for("fma avx2 avx512f avx512dq avx512bw avx512vl"), "avx512");
  EXPECT_EQ(isa_for("fma avx2 avx_vnni"), "avx_vnni");
  EXPECT_EQ(isa_for("fma avx2 avx512f avx512dq avx512bw avx512vl avx512_vnni"), "avx512_vnni");
}

TEST(ProbedDevice, RefusesWhatHasNoTarget) {
  EXPECT_THROW(read_probe("system: Darwin\nmachine: x86_64\n"), UserError);
  EXPECT_THROW(read_probe(header("i686", 32)), UserError);
  EXPECT_THROW(read_probe(header("armv6l", 32) + core("0xb36", "half thumb edsp")), UserError);
  EXPECT_THROW(read_probe(""), UserError);
}

}  // namespace
}  // namespace hardtack
