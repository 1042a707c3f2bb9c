// What the verbs print: each result as text for people, and as JSON for programs.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "run/bench.h"
#include "run/inspect.h"
#include "run/verify.h"

namespace hardtack::cli {

struct RunResult {
  NamedTensors outputs;
  std::string file;    ///< Where they were written, if anywhere.
  std::string target;  ///< Empty if nothing was compiled.
  Location location;
  std::optional<ChainCost> cost;
};

struct VerifyResult {
  VerifyOptions options;
  std::vector<Check> checks;
};

struct StageText {
  std::string stage;
  std::string text;
};

struct TargetSummary {
  Target target;
  std::vector<std::string_view> kinds;
  std::vector<Location> locations;  ///< Where this machine can run it.
  std::string obstacle;             ///< If nowhere: why, and the cure.

  /// Best first.
  std::vector<std::string> kernel_sets() const {
    std::vector<std::string> names;
    for (const int capability : target.gpu.capabilities)
      names.insert(names.begin(), "sm_" + std::to_string(capability));
    if (!names.empty()) return names;
    for (const Isa& isa : target.faster_isas) names.emplace_back(isa.name);
    names.emplace_back(target.isa.name);
    return names;
  }
};

std::string as_text(const std::vector<Built>& results);
std::string as_text(const RunResult& result);
std::string as_text(const VerifyResult& result);
std::string as_text(const Benchmark& benchmark);
std::string as_text(const Inspection& inspection);
std::string as_text(const StageText& stage);
std::string as_text(const std::vector<TargetSummary>& targets);

std::string as_json(const std::vector<Built>& results);
std::string as_json(const RunResult& result);
std::string as_json(const VerifyResult& result);
std::string as_json(const Benchmark& benchmark);
std::string as_json(const Inspection& inspection);
std::string as_json(const StageText& stage);
std::string as_json(const std::vector<TargetSummary>& targets);

template <typename Result>
void print_report(const Result& result, bool json) {
  const std::string text = json ? as_json(result) : as_text(result);
  std::fwrite(text.data(), 1, text.size(), stdout);
}

}  // namespace hardtack::cli
