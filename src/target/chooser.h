// Where a cost model could be wrong, a routine lists its candidates, and a measurement may
// overrule the first.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace hardtack {

/// For each problem, such as "matmul 128x384x384", the candidate that won each of its decisions.
using Picks = std::map<std::string, std::map<std::string, std::string>>;

/// A problem that a model has.
struct Problem {
  struct Decision {
    std::string name;
    std::vector<std::string> candidates;  ///< The cost model's comes first.
  };

  std::vector<Decision> decisions;  ///< In the order made: later lists depend on earlier picks.
  std::set<std::size_t> steps;      ///< Those that solve it, numbered as in hardtack_job.step.
};

using Problems = std::map<std::string, Problem>;

/// Answers the questions of one compilation, and remembers them.
class Chooser {
 public:
  explicit Chooser(Picks picks = {}) : picks_(std::move(picks)) {}

  /// The place of the picked candidate. A pick that is not among them counts for nothing, so none
  /// can do harm.
  std::size_t choose(const std::string& problem, const Problem::Decision& decision);

  /// The questions since the last call were for this step.
  void end_step(std::size_t step);

  /// `count` steps have become one, and the later ones move up.
  void join_steps(std::size_t first, std::size_t count);

  const Problems& problems() const { return problems_; }

 private:
  Picks picks_;
  Problems problems_;
  std::set<std::string> pending_;
};

}  // namespace hardtack
