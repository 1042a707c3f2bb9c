#include "plan/lifetimes.h"

#include <algorithm>

namespace hardtack::plan {
namespace {

bool opens(const Step& step) { return step.as<If>() != nullptr || step.as<While>() != nullptr; }

/// For each step that opens a branch or a loop, the step that ends it.
std::vector<int> find_ends(const std::vector<Step>& steps) {
  std::vector<int> ends(steps.size());
  std::vector<int> open;
  for (int i = 0; i < std::ssize(steps); ++i) {
    if (opens(steps[i])) open.push_back(i);
    if (steps[i].as<End>() == nullptr) continue;
    ends[open.back()] = i;
    open.pop_back();
  }
  return ends;
}

}  // namespace

std::vector<Lifetime> find_lifetimes(const Program& program) {
  const std::vector<int> ends = find_ends(program.steps);
  std::vector<Lifetime> lifetimes(program.buffers.size());
  std::vector<int> open;
  for (int i = 0; i < std::ssize(program.steps); ++i) {
    const Step& step = program.steps[i];
    // A loop reads its flag again after every turn.
    if (step.as<While>()) open.push_back(i);
    for (const BufferId buffer : buffers_of(step)) {
      Lifetime& lifetime = lifetimes[buffer];
      if (lifetime.is_empty()) lifetime.first = i;
      const auto outermost_since = std::upper_bound(open.begin(), open.end(), lifetime.first);
      lifetime.last =
          std::max(lifetime.last, outermost_since == open.end() ? i : ends[*outermost_since]);
    }
    if (step.as<If>()) open.push_back(i);
    if (step.as<End>()) open.pop_back();
  }
  return lifetimes;
}

void release_heap_buffers(Program& program) {
  std::vector<Lifetime> lifetimes = find_lifetimes(program);
  for (const Step& step : program.steps) {
    if (const auto* publish = step.as<Publish>()) lifetimes[publish->buffer] = {};
  }
  std::vector<std::vector<BufferId>> released_after(program.steps.size());
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    if (program.buffers[id].space == Buffer::Space::heap && !lifetimes[id].is_empty()) {
      released_after[lifetimes[id].last].push_back(id);
    }
  }
  std::vector<Step> steps;
  for (std::size_t i = 0; i < program.steps.size(); ++i) {
    steps.push_back(std::move(program.steps[i]));
    for (const BufferId id : released_after[i]) steps.push_back({Release{id}});
  }
  program.steps = std::move(steps);
}

}  // namespace hardtack::plan
