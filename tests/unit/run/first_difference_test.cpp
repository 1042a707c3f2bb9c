#include "run/first_difference.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "support/error.h"

namespace hardtack {
namespace {

using Names = std::vector<std::string>;

/// A residual network: node i reads node i - 1, and every third also reads node i - 3.
class Network {
 public:
  Network(int size, int faulty) : faulty_(faulty) {
    for (int i = 0; i < size; ++i) {
      Names reads = {std::to_string(i - 1), "weights"};
      if (i % 3 == 0) reads.push_back(std::to_string(i - 3));
      results_.push_back({std::to_string(i), {fmt::format("node{}", i), "Add"}, reads});
    }
  }

  /// `hides` tells which tensors, once they are outputs, make the fault vanish.
  FirstDifference search(const std::function<bool(const Names&)>& hides) {
    const Look look = [&](const Names& tensors) {
      ++builds;
      return compare_all(tensors, hides(tensors));
    };
    return find_first_difference(results_, compare_all({}, false), look)
        .value_or(FirstDifference{});
  }

  int builds = 0;

 private:
  std::vector<Comparison> compare_all(Names tensors, bool hidden) const {
    tensors.push_back(results_.back().tensor);
    std::vector<Comparison> all;
    for (const std::string& tensor : tensors) {
      const bool differs = !hidden && std::stoi(tensor) >= faulty_;
      all.push_back({.output = tensor, .difference = differs ? "wrong" : ""});
    }
    return all;
  }

  std::vector<NodeResult> results_;
  int faulty_;
};

TEST(FirstDifference, FindsAnyNodeOfAThousandInFewBuilds) {
  for (int faulty = 0; faulty < 1000; faulty += 37) {
    Network network(1000, faulty);
    const FirstDifference found = network.search([](const Names&) { return false; });
    EXPECT_EQ(found.node.name, fmt::format("node{}", faulty));
    EXPECT_EQ(found.unfinished, "");
    EXPECT_FALSE(found.only_when_fused);
    EXPECT_LE(network.builds, 3);
  }
}

TEST(FirstDifference, FindsAFaultThatNeedsFusion) {
  for (int faulty = 1; faulty < 30; ++faulty) {
    Network network(30, faulty);
    const FirstDifference found = network.search([&](const Names& tensors) {
      return std::ranges::count(tensors, std::to_string(faulty - 1)) > 0;
    });
    EXPECT_EQ(found.node.name, fmt::format("node{}", faulty));
    EXPECT_EQ(found.unfinished, "");
    EXPECT_TRUE(found.only_when_fused);
  }
}

TEST(FirstDifference, SaysWhenItCannotLookFurther) {
  const FirstDifference found =
      Network(10, 4).search([](const Names&) -> bool { throw UserError("too large"); });
  EXPECT_EQ(found.node.name, "node9");
  EXPECT_EQ(found.unfinished, "too large");
}

}  // namespace
}  // namespace hardtack
