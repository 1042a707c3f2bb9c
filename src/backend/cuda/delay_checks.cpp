#include "backend/cuda/delay_checks.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "backend/lowering/program_printer.h"

namespace hardtack::cuda {
namespace {

bool lets_checks_pass(const plan::Step& step, const std::set<plan::BufferId>& flags) {
  const bool only_moves_data = step.as<plan::Launch>() || step.as<plan::Reserve>() ||
                               step.as<plan::Release>() || step.as<plan::Publish>();
  const auto holds_flag = [&](plan::BufferId buffer) { return flags.contains(buffer); };
  return only_moves_data && std::ranges::none_of(plan::buffers_of(step), holds_flag);
}

}  // namespace

void delay_checks(plan::Program& program) {
  std::vector<plan::Step> steps;
  std::vector<plan::Step> delayed;
  std::set<plan::BufferId> flags;
  const auto make_checks = [&] {
    steps.insert(steps.end(), delayed.begin(), delayed.end());
    delayed.clear();
    flags.clear();
  };
  for (plan::Step& step : program.steps) {
    if (const plan::Pointer* flag = lowering::checked_flag(step)) {
      flags.insert(flag->buffer);
      delayed.push_back(std::move(step));
      continue;
    }
    if (!lets_checks_pass(step, flags)) make_checks();
    steps.push_back(std::move(step));
  }
  make_checks();
  program.steps = std::move(steps);
}

}  // namespace hardtack::cuda
