#include "run/ssh/probe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

// The fifth byte of an ELF file tells 32 bits from 64. Raspberry Pi OS puts a 32-bit system on a
// 64-bit kernel, so uname alone would mislead.
constexpr std::string_view script = R"sh(
echo "system: $(uname -s)";
echo "machine: $(uname -m)";
echo "shell: $(head -c 5 /bin/sh)";
for cache in /sys/devices/system/cpu/cpu0/cache/index*; do
  echo cache: $(cd "$cache" && cat level type size shared_cpu_list);
done 2>/dev/null;
cat /proc/cpuinfo
)sh";
constexpr std::string_view elf_of_32_bits = "\177ELF\001";

/// Arm's own cores that have rows, by their part numbers.
struct Core {
  std::string_view part;
  std::string_view name;
  std::string_view row_32;
  std::string_view row_64;
  std::string_view feature_64;  ///< What row_64 needs and an old kernel may not offer.
};

constexpr std::string_view arm_limited = "0x41";
constexpr Core cores[] = {
    {"0xb76", "ARM1176", "pi-zero"},
    {"0xc07", "Cortex-A7", "pi2"},
    {"0xd03", "Cortex-A53", "pi3-32", "pi3", "asimd"},
    {"0xd08", "Cortex-A72", "pi4-32", "pi4", "asimd"},
    {"0xd0b", "Cortex-A76", "pi4-32", "pi5", "asimddp"},
};

std::vector<std::string> words_of(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  std::vector<std::string> words = split(text, ' ');
  std::erase(words, "");
  return words;
}

std::string tidied(std::string text) {
  return fmt::format("{}", fmt::join(words_of(std::move(text)), " "));
}

class Facts {
 public:
  explicit Facts(std::string_view text) {
    for (const std::string& line : split(text, '\n')) {
      const std::size_t colon = line.find(':');
      if (colon == std::string::npos) continue;
      values_[tidied(line.substr(0, colon))].push_back(tidied(line.substr(colon + 1)));
    }
    find_features();
  }

  std::vector<std::string> all(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? std::vector<std::string>() : found->second;
  }

  /// Empty unless all cores agree on it.
  std::string only(const std::string& key) const {
    const std::vector<std::string> values = all(key);
    if (values.empty() || std::ranges::count(values, values[0]) != std::ssize(values)) return "";
    return values[0];
  }

  /// Those that every core has.
  const std::set<std::string>& features() const { return features_; }
  bool has(const std::string& feature) const { return features_.contains(feature); }

 private:
  void find_features() {
    const std::vector<std::string> lists = all(values_.contains("flags") ? "flags" : "Features");
    for (std::size_t core = 0; core < lists.size(); ++core) {
      std::set<std::string> shared;
      for (const std::string& feature : words_of(lists[core])) {
        if (core == 0 || has(feature)) shared.insert(feature);
      }
      features_ = std::move(shared);
    }
  }

  std::set<std::string> features_;
  std::map<std::string, std::vector<std::string>> values_;
};

Target x86_target(const Facts& facts) {
  const bool avx2 = facts.has("avx2") && facts.has("fma");
  const bool avx512 = avx2 && facts.has("avx512f") && facts.has("avx512vl") &&
                      facts.has("avx512bw") && facts.has("avx512dq");
  Target target = find_target("linux-x86_64");
  if (avx2) target.isa = *find_isa(facts.has("avx_vnni") ? "avx_vnni" : "avx2");
  if (avx512) target.isa = *find_isa(facts.has("avx512_vnni") ? "avx512_vnni" : "avx512");
  target.faster_isas.clear();
  if (const std::string name = facts.only("model name"); !name.empty())
    target.cpu = printable(name);
  return target;
}

/// A core without a row gets its family's, which chooses its kernels as it starts.
Target arm_target(const Facts& facts, bool is_64_bit) {
  const bool is_armv6 = facts.only("machine").starts_with("armv6");
  const Core* core = std::ranges::find(cores, facts.only("CPU part"), &Core::part);
  const bool is_known = core != std::end(cores) && facts.only("CPU implementer") == arm_limited;
  // Under a 64-bit kernel the features may have their 64-bit names.
  const bool has_simd = facts.has("neon") || facts.has("asimd");
  if (is_known && (is_64_bit ? facts.has(std::string(core->feature_64)) : has_simd || is_armv6)) {
    Target target = find_target(is_64_bit ? core->row_64 : core->row_32);
    target.cpu =
        fmt::format("{}{}", core->name, is_64_bit || core->row_64.empty() ? "" : ", 32-bit system");
    return target;
  }
  return find_target(is_64_bit ? "linux-aarch64" : is_armv6 ? "linux-armv6" : "linux-armv7");
}

/// Reads lines such as "2 Unified 1024K 0-3". Many boards have none, and keep the row's sizes.
void take_caches(const Facts& facts, Target& target) {
  for (const std::string& line : facts.all("cache")) {
    const std::vector<std::string> words = words_of(line);
    if (words.size() != 4 || words[1] == "Instruction" || !words[2].ends_with('K')) continue;
    int kib = 0;
    std::from_chars(words[2].data(), words[2].data() + words[2].size(), kib);
    if (kib < 4) continue;
    // As in the table, a core may count on half of what it shares. On x86 the sharers are only the
    // threads of one core.
    const bool is_shared =
        target.architecture.name != "x86_64" && words[3].find_first_of("-,") != std::string::npos;
    const std::int64_t bytes = std::int64_t{kib} * 1024;
    if (words[0] == "1") target.l1_bytes = bytes;
    if (words[0] == "2") target.l2_bytes = is_shared ? bytes / 2 : bytes;
  }
}

ProbedDevice identify(const Facts& facts) {
  const std::string machine = facts.only("machine");
  if (facts.only("system") == "Linux") {
    if (machine == "x86_64") return {x86_target(facts), "x86_64"};
    if (machine == "riscv64") return {find_target("linux-riscv64"), "riscv64"};
    if (machine == "aarch64") {
      return {arm_target(facts, facts.only("shell") != elf_of_32_bits), "aarch64"};
    }
    if (machine == "armv8l" || ((machine == "armv6l" || machine == "armv7l") && facts.has("vfp"))) {
      return {arm_target(facts, false), "arm"};
    }
  }
  throw UserError("no target suits this machine, which runs {} on {}",
                  printable(facts.only("system")), printable(machine))
      .with_hint("a device needs Linux on x86-64, RV64GC, or ARMv6 or later with an FPU");
}

}  // namespace

std::string_view probe_script() { return script; }

ProbedDevice read_probe(std::string_view text) {
  const Facts facts(text);
  ProbedDevice probe = identify(facts);
  take_caches(facts, probe.target);
  probe.features = facts.features();
  return probe;
}

}  // namespace hardtack
