#include "target/chooser.h"

#include <algorithm>

namespace hardtack {

std::size_t Chooser::choose(const std::string& problem, const Problem::Decision& decision) {
  std::vector<Problem::Decision>& asked = problems_[problem].decisions;
  if (std::ranges::count(asked, decision.name, &Problem::Decision::name) == 0)
    asked.push_back(decision);
  pending_.insert(problem);

  const auto picks = picks_.find(problem);
  if (picks == picks_.end() || !picks->second.contains(decision.name)) return 0;
  const auto picked = std::ranges::find(decision.candidates, picks->second.at(decision.name));
  return picked == decision.candidates.end() ? 0 : picked - decision.candidates.begin();
}

void Chooser::end_step(std::size_t step) {
  for (const std::string& problem : pending_) problems_[problem].steps.insert(step);
  pending_.clear();
}

void Chooser::join_steps(std::size_t first, std::size_t count) {
  for (auto& [name, problem] : problems_) {
    std::set<std::size_t> steps;
    for (const std::size_t step : problem.steps)
      steps.insert(step < first + count ? std::min(step, first) : step - (count - 1));
    problem.steps = steps;
  }
}

}  // namespace hardtack
