// What a deployment did, or found to be done already.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hardtack {

enum class Outcome : std::uint8_t {
  checked,    ///< It only looks.
  unchanged,  ///< There was nothing to do.
  changed,
  planned,  ///< A dry run left it undone.
  warning,
};

struct Step {
  std::string name;  ///< One word: "upload".
  Outcome outcome = Outcome::checked;
  std::string detail;
};

class Steps {
 public:
  explicit Steps(bool is_quiet) : is_quiet_(is_quiet) {}

  /// Prints the step at once, unless quiet.
  void add(Step step);

  const std::vector<Step>& all() const { return steps_; }
  bool has(Outcome outcome) const;

 private:
  bool is_quiet_;
  std::vector<Step> steps_;
};

const char* name_of(Outcome outcome);

}  // namespace hardtack
