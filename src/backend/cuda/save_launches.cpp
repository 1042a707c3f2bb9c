#include "backend/cuda/save_launches.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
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

/// The buffer that a launch writes, if it is just one.
std::optional<plan::BufferId> result_of(const plan::Step& step,
                                        const lowering::Functions& functions) {
  const auto* launch = step.as<plan::Launch>();
  if (launch == nullptr) return std::nullopt;
  const std::vector<std::string>& names = functions.all()[launch->function].pointers;
  if (std::ranges::count(names, "out") != 1) return std::nullopt;
  return launch->pointers[std::ranges::find(names, "out") - names.begin()].buffer;
}

bool is_control(const plan::Step& step) { return step.as<plan::If>() || step.as<plan::While>(); }

}  // namespace

bool waits(const plan::Step& step) {
  if (const auto* branch = step.as<plan::If>()) return !branch->condition;
  if (const auto* loop = step.as<plan::While>()) return !loop->turns;
  return step.as<plan::ReadSize>() != nullptr;
}

void drop_unread_flags(plan::Program& program, lowering::Functions& functions) {
  std::set<plan::BufferId> read;
  for (const plan::Step& step : program.steps) {
    if (is_control(step) && !waits(step)) continue;
    std::vector<plan::BufferId> buffers = plan::buffers_of(step);
    if (const auto result = result_of(step, functions)) std::erase(buffers, *result);
    read.insert(buffers.begin(), buffers.end());
  }
  const auto is_unread = [&](const plan::Step& step) {
    const std::optional<plan::BufferId> result = result_of(step, functions);
    return result && program.buffers[*result].space == plan::Buffer::Space::planned &&
           step.as<plan::Launch>()->result.dtype == DType::boolean && !read.contains(*result);
  };
  for (const plan::Step& step : program.steps) {
    if (is_unread(step)) functions.withdraw(step.as<plan::Launch>()->function);
  }
  std::erase_if(program.steps, is_unread);
}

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
