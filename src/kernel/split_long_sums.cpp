#include <utility>

#include "kernel/transforms.h"
#include "support/saturating.h"

namespace hardtack::kernel {
namespace {

/// So many terms lose about 1e-6 of their sum, and at the very worst 6e-5.
constexpr std::int64_t terms_per_block = 2048;

/// The Accumulate with which a block ends, perhaps inside loops.
struct Sum {
  Ref accumulate;
  std::int64_t most_terms = 1;
};

std::optional<Sum> find_float_sum(const Kernel& kernel, const Block& block) {
  Sum sum{block.back()};
  while (const auto* loop = kernel[sum.accumulate].as<Loop>()) {
    sum = {loop->body.back(), saturating_multiply(sum.most_terms, loop->end.range().max)};
  }
  const Statement& last = kernel[sum.accumulate];
  const bool adds_floats = last.as<Accumulate>() && last.dtype == DType::f32 &&
                           kernel[last.operands[0]].as<Accumulator>()->combine == ScalarOp::add;
  return adds_floats ? std::optional(sum) : std::nullopt;
}

/// Has a block add up its own terms first, and then add that to the total.
Block with_subtotal(Kernel& kernel, Block block, Ref accumulate) {
  const Ref subtotal = kernel.add({Accumulator{ScalarOp::add}});
  const Ref total = std::exchange(kernel[accumulate].operands[0], subtotal);
  block.insert(block.begin(), subtotal);
  block.push_back(kernel.add({Accumulate{}, DType::f32, {total, subtotal}}));
  return block;
}

void split_in(Kernel& kernel, const Block& block) {
  for (const Ref ref : loops_in(kernel, block)) {
    // A copy, because adding statements moves the others.
    Loop loop = *kernel[ref].as<Loop>();
    const Block body = loop.body;
    const std::optional<Sum> sum = find_float_sum(kernel, {ref});
    if (sum && sum->most_terms > terms_per_block) {
      if (body.back() != sum->accumulate) loop.body = with_subtotal(kernel, body, sum->accumulate);
      if (loop.begin == 0 && loop.end.range().max > terms_per_block) {
        const Dim count = ceil_div(loop.end, terms_per_block);
        const Dim part = Dim::index("i", count);
        const Ref accumulate = loop.body.back();
        loop.begin = part * terms_per_block;
        loop.end = min(loop.begin + terms_per_block, loop.end);
        loop = {part, 0, count, with_subtotal(kernel, {kernel.add({loop})}, accumulate)};
      }
      kernel[ref].op = loop;
    }
    split_in(kernel, body);
  }
}

}  // namespace

void split_long_sums(Kernel& kernel) { split_in(kernel, Block(kernel.body)); }

}  // namespace hardtack::kernel
