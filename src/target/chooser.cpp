#include "target/chooser.h"

#include <algorithm>
#include <string>

namespace hardtack {
namespace {

/// The picks under "*" are for every problem that has none of its own. They give places in the
/// list, from "0", so that tests can reach each candidate without knowing its name.
std::size_t place_for_any_problem(const Picks& picks, const Problem::Decision& decision) {
  const auto any = picks.find("*");
  if (any == picks.end() || !any->second.contains(decision.name)) return 0;
  for (std::size_t place = 1; place < decision.candidates.size(); ++place) {
    if (any->second.at(decision.name) == std::to_string(place)) return place;
  }
  return 0;
}

}  // namespace

std::size_t Chooser::choose(const std::string& problem, const Problem::Decision& decision) {
  std::vector<Problem::Decision>& asked = problems_[problem].decisions;
  if (std::ranges::count(asked, decision.name, &Problem::Decision::name) == 0)
    asked.push_back(decision);
  pending_.insert(problem);

  const auto picks = picks_.find(problem);
  if (picks == picks_.end()) return place_for_any_problem(picks_, decision);
  if (!picks->second.contains(decision.name)) return 0;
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
