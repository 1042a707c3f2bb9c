#include "deploy/steps.h"

#include <algorithm>
#include <cstdio>

#include "support/error.h"
#include "support/text.h"

namespace hardtack {

void Steps::add(Step step) {
  step.detail = printable(step.detail);
  if (!is_quiet_) {
    fmt::print("{:<9} {:<10} {}\n", step.name, name_of(step.outcome), step.detail);
    static_cast<void>(std::fflush(stdout));
  }
  steps_.push_back(std::move(step));
}

bool Steps::has(Outcome outcome) const {
  return std::ranges::count(steps_, outcome, &Step::outcome) > 0;
}

const char* name_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::checked: return "checked";
    case Outcome::unchanged: return "unchanged";
    case Outcome::changed: return "changed";
    case Outcome::planned: return "planned";
    case Outcome::warning: return "warning";
  }
  HT_UNREACHABLE();
}

}  // namespace hardtack
