#include <algorithm>

#include "kernel/transforms.h"
#include "support/saturating.h"

namespace hardtack::kernel {
namespace {

constexpr int most_turns = 8;
constexpr int most_statements = 128;
/// With fewer turns in all, what is saved is not worth the code.
constexpr std::int64_t least_total_turns = 128;

/// Beside a call, a loop's own instructions count for little.
bool has_calls(const Kernel& kernel, const Block& body) {
  return std::ranges::any_of(body, [&](Ref ref) {
    const Statement& statement = kernel[ref];
    const bool computes = statement.as<Apply>() || statement.as<Convert>() ||
                          statement.as<Accumulate>() || statement.as<Gelu>();
    const auto is_of_floats = [&](Ref operand) { return is_float(kernel[operand].dtype); };
    return statement.as<Sort>() ||
           (computes &&
            (is_of_floats(ref) || std::ranges::any_of(statement.operands, is_of_floats)));
  });
}

int turns_to_write_out(const Kernel& kernel, const Loop& loop) {
  if (loop.begin != 0 || !loop.end.is_constant() || has_calls(kernel, loop.body)) return 1;
  int turns = most_turns;
  while (turns > 1 &&
         (turns * std::ssize(loop.body) > most_statements || loop.end.value() % turns != 0)) {
    --turns;
  }
  return turns;
}

void unroll_in(Kernel& kernel, const Block& block, std::int64_t outer_turns) {
  for (const Ref ref : loops_in(kernel, block)) {
    Loop& loop = *kernel[ref].as<Loop>();
    const std::int64_t turns = saturating_multiply(outer_turns, loop.end.range().max);
    if (!loops_in(kernel, loop.body).empty()) {
      unroll_in(kernel, loop.body, turns);
    } else if (turns >= least_total_turns) {
      loop.written_out = turns_to_write_out(kernel, loop);
    }
  }
}

}  // namespace

void unroll(Kernel& kernel) { unroll_in(kernel, kernel.body, 1); }

}  // namespace hardtack::kernel
