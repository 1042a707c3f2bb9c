#pragma once

#include <vector>

#include "import/onnx/proto.h"

namespace hardtack::onnx {

/// Ranks are static, so of an If whose branches differ in rank only one branch can be kept: the
/// one that the rest of the model accepts. This is the search for those branches. The model is
/// imported with the present guesses, and again with the next ones for as long as that fails.
class Guesses {
 public:
  bool keeps_then_branch(const NodeProto& node) {
    for (const Guess& guess : guesses_) {
      if (guess.node == &node) return guess.keeps_then_branch;
    }
    guesses_.push_back({&node, true});
    return true;
  }

  /// Changes the latest guess that has not been changed yet. False if there is nothing to try.
  bool advance() {
    while (!guesses_.empty() && !guesses_.back().keeps_then_branch) guesses_.pop_back();
    if (guesses_.empty() || ++attempts_ > max_attempts) return false;
    guesses_.back().keeps_then_branch = false;
    return true;
  }

 private:
  static constexpr int max_attempts = 256;

  struct Guess {
    const NodeProto* node;
    bool keeps_then_branch;
  };
  std::vector<Guess> guesses_;
  int attempts_ = 0;
};

}  // namespace hardtack::onnx
